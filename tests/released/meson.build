test('released_unchanged', find_program('unchanged_test.py'))

executable(
  'write_files',
  'write_files.cpp',
  include_directories: [test_include, private_include],
  dependencies: [tickgraph_dep, module_table],
  override_options: ['optimization=0'],
  build_by_default: false,
)
