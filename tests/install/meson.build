# check.sh --all goes further, at the price of building the library three times.
foreach way : ['pkg-config', 'cmake', 'subproject']
  test(
    'install_' + way.underscorify(),
    find_program('check.sh'),
    args: [way, meson.project_build_root()],
    env: {
      'CXX': ' '.join(cpp.cmd_array()),
      'CXXFLAGS': ' '.join(
        with_formats ? '-DWITH_FORMATS' : [],
        get_option('b_sanitize') == 'none' ? [] : '-fsanitize=' + get_option('b_sanitize'),
      ),
    },
    depends: [tickgraph, with_cli ? tickgraph_program : [], with_mpi ? tickgraph_mpi : []],
    timeout: 600,
  )
endforeach
