sample_models = declare_dependency(
  link_with: static_library(
    'sample_models',
    'sample_models.cpp',
    include_directories: [test_include, private_include],
    dependencies: tickgraph_dep,
    override_options: ['optimization=0'],
  ),
)

saving_tests = files('model_test.cpp', 'own_types_test.cpp', 'released_test.cpp')
if with_data_formats
  suites += {'formats': {'sources': files('archive_test.cpp', 'binary_test.cpp', 'text_test.cpp')}}
  saving_tests += files('weights_test.cpp')
endif
suites += {'saving': {'sources': saving_tests, 'dependencies': [module_table, sample_models]}}

if with_onnx
  onnx_samples = declare_dependency(
    link_with: static_library(
      'onnx_samples',
      'onnx_samples.cpp',
      dependencies: test_support.partial_dependency(compile_args: true, includes: true),
      override_options: ['optimization=0'],
    ),
    dependencies: module_table,
  )
  suites += {
    'onnx': {
      'sources': files(
        'onnx_export_test.cpp',
        'onnx_import_test.cpp',
        'onnx_kinds_test.cpp',
        'onnx_models_test.cpp',
        'onnx_operators_test.cpp',
        'onnx_weights_test.cpp',
      ),
      'dependencies': onnx_samples,
    },
  }
  # For scripts/check_onnx_export.py.
  executable(
    'write_onnx_samples',
    'write_onnx_samples.cpp',
    include_directories: [test_include, private_include],
    dependencies: [onnx_samples, tickgraph_dep],
    override_options: ['optimization=0'],
    build_by_default: false,
  )
endif

# For scripts/cross_formats.py.
executable(
  'copy_archive',
  'copy_archive.cpp',
  include_directories: private_include,
  dependencies: tickgraph_dep,
  build_by_default: false,
)
executable(
  'write_samples',
  'write_samples.cpp',
  include_directories: [test_include, private_include],
  dependencies: [tickgraph_dep, sample_models],
  override_options: ['optimization=0'],
  build_by_default: false,
)

# For scripts/check_onnx_import.py.
executable(
  'run_onnx',
  'run_onnx.cpp',
  include_directories: private_include,
  dependencies: tickgraph_dep,
  override_options: ['optimization=0'],
  build_by_default: false,
)
