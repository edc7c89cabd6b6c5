suites += {
  'compile': {
    'sources': files(
      'function_test.cpp',
      'fusion_test.cpp',
      'memory_test.cpp',
      'passes_test.cpp',
      'property_test.cpp',
      'setup_test.cpp',
    ),
    'dependencies': module_table,
  },
}
