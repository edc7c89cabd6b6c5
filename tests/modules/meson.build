# Other suites can run every module too: depend on this, and see table/rig.hpp.
module_table = declare_dependency(
  link_with: static_library(
    'module_table',
    'rows/attention.cpp',
    'rows/basic.cpp',
    'rows/elementwise.cpp',
    'rows/image.cpp',
    'rows/loss.cpp',
    'rows/normalization.cpp',
    'rows/recurrent.cpp',
    'table/array.cpp',
    'table/fixture.cpp',
    'table/rig.cpp',
    'table/row.cpp',
    dependencies: test_support.partial_dependency(compile_args: true, includes: true),
    # An object file for Windows has no room for the names of all these templates.
    override_options: ['optimization=0'] + (on_windows ? ['unity_size=4'] : []),
  ),
)

suites += {
  'modules': {
    'sources': files(
      'contract_test.cpp',
      'copy_test.cpp',
      'edge_cases_test.cpp',
      'gradients_test.cpp',
      'image_test.cpp',
      'row_wise_test.cpp',
      'sequence_layers_test.cpp',
      'shrinking_test.cpp',
      'training_mode_test.cpp',
      'values_test.cpp',
    ),
    'dependencies': module_table,
  },
  'rules': {'sources': files('derivatives_test.cpp'), 'dependencies': module_table},
}
