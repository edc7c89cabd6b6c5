suites += {
  'graph': {
    'sources': files(
      'backward_test.cpp',
      'building_test.cpp',
      'clone_test.cpp',
      'delay_test.cpp',
      'flat_test.cpp',
      'property_test.cpp',
      'validity_test.cpp',
      'xtensor_test.cpp',
    ),
  },
  'rows': {'sources': files('rows_property_test.cpp', 'rows_test.cpp')},
}
