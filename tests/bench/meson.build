suites += {
  'bench': {
    'sources': files('models_test.cpp', 'run_test.cpp') + (with_formats ? files('files_test.cpp') : []),
  },
}
