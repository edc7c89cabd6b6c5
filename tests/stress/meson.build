suites += {
  'stress': {'sources': files('growth_test.cpp', 'limits_test.cpp', 'mixtures_test.cpp')},
  'shortage': {
    'sources': files('shortage_test.cpp') + (with_data_formats ? files('shortage_files_test.cpp') : []),
    'dependencies': module_table,
    'cpp_args': long_tests ? [] : ['-DSAMPLED_SHORTAGES'],
  },
}
