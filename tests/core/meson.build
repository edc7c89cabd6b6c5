suites += {
  'core': {
    'sources': files(
      'initializer_test.cpp',
      'module_test.cpp',
      'shape_test.cpp',
    ),
  },
}
