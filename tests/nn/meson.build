suites += {
  'nn': {
    'sources': files(
      'operators_test.cpp',
      'registry_test.cpp',
      'sequential_test.cpp',
    ),
  },
}
