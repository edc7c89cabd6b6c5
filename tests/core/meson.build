suites += {
  'core': {
    'sources': files(
      'shape_test.cpp',
    ),
  },
}
