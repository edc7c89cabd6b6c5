suites += {
  'nn': {
    'sources': files(
      'operators_test.cpp',
      'registry_test.cpp',
      'sequential_test.cpp',
    ),
  },
}
suites += {
  'time': {
    'sources': files('recurrent_test.cpp', 'scan_property_test.cpp', 'scan_test.cpp'),
    'dependencies': module_table,
  },
}
