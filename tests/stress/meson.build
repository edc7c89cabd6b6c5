# Under TSan, failing every allocation in turn takes more than 13 GB.
fail_all = long_tests and get_option('b_sanitize') != 'thread'

suites += {
  'stress': {'sources': files('growth_test.cpp', 'limits_test.cpp', 'mixtures_test.cpp')},
  'shortage': {
    'sources': files('shortage_test.cpp') + (with_data_formats ? files('shortage_files_test.cpp') : []),
    'dependencies': module_table,
    'cpp_args': fail_all ? [] : ['-DSAMPLED_SHORTAGES'],
  },
}
