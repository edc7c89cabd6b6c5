sanitizers = get_option('b_sanitize') == 'none' ? [] : '-fsanitize=' + get_option('b_sanitize')

# check.sh --all goes further, at the price of building the library several times.
foreach way : ['pkg-config', 'cmake', 'subproject']
  test(
    'install_' + way.underscorify(),
    find_program('check.sh'),
    args: [way, meson.project_build_root()],
    env: {
      'CXX': ' '.join(cpp.cmd_array()),
      'CC': ' '.join(meson.get_compiler('c').cmd_array()),
      'CFLAGS': ' '.join(sanitizers),
      'CXXFLAGS': ' '.join(with_data_formats ? '-DWITH_FORMATS' : [], sanitizers),
    },
    depends: [
      tickgraph,
      with_formats ? tickgraph_c : [],
      with_cli ? tickgraph_program : [],
      with_mpi ? tickgraph_mpi : [],
    ],
    timeout: 600,
  )
endforeach
