# These run the program as a user does, and read its files with Python's own parsers.
parts = ['commands', 'data', 'released', 'settings', 'tables'] + (long_tests ? ['models', 'runs'] : [])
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
    env: {'TICKGRAPH': tickgraph_program.full_path(), 'PYTHONDONTWRITEBYTECODE': '1'},
    depends: tickgraph_program,
    timeout: 600,
  )
endforeach
