suites += {
  'bench': {
    'sources': files('run_test.cpp') + (with_formats ? files('files_test.cpp') : []),
  },
}
