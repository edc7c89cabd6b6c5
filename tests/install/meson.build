sanitizers = get_option('b_sanitize') == 'none' ? [] : '-fsanitize=' + get_option('b_sanitize')
sanitized_cpp_runtime = []
if get_option('b_sanitize') != 'none' and cpp.get_id() == 'clang'
  sanitized_cpp_runtime = ['-fsanitize-link-c++-runtime', '-lstdc++']
endif

# check.sh --all goes further, at the price of building the library several times.
foreach way : ['pkg-config', 'cmake', 'subproject']
  test(
    'install_' + way.underscorify(),
    find_program('check.sh'),
    args: [way, meson.project_build_root()],
    env: {
      'CXX': ' '.join(cpp.cmd_array()),
      'CC': ' '.join(meson.get_compiler('c').cmd_array()),
      'CFLAGS': ' '.join(sanitizers, sanitized_cpp_runtime),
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
