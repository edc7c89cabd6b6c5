# These run the program as a user does, and read its files with Python's own parsers.
parts = ['commands', 'data', 'process', 'released', 'settings', 'tables']
if long_tests
  parts += ['models', 'runs']
endif
if with_onnx
  parts += 'onnx'
endif
if with_mpi
  parts += 'ranks'
endif

foreach part : parts
  test(
    'cli_' + part,
    find_program(part + '_test.py'),
    env: {
      'TICKGRAPH': tickgraph_program.full_path(),
      'SANITIZED': get_option('b_sanitize') == 'none' ? '' : get_option('b_sanitize'),
      'PYTHONDONTWRITEBYTECODE': '1',
    },
    depends: tickgraph_program,
    timeout: 600,
  )
endforeach
