suites += {
  'nn': {
    'sources': files(
      'cmath_test.cpp',
      'extremes_test.cpp',
      'operators_test.cpp',
      'registry_test.cpp',
      'sequential_test.cpp',
    ),
  },
}
suites += {
  'time': {
    'sources': files(
      'recurrent_test.cpp',
      'scan_body_test.cpp',
      'scan_property_test.cpp',
      'scan_test.cpp',
    ),
    'dependencies': module_table,
  },
}

test(
  'number_as_axis',
  find_program('number_as_axis.sh'),
  args: cpp.cmd_array(),
  workdir: meson.project_source_root(),
)
