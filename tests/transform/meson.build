suites += {
  'derivatives': {'sources': files('derivatives_test.cpp')},
  'streaming': {'sources': files('streaming_property_test.cpp', 'streaming_test.cpp')},
  'editing': {
    'sources': files(
      'cut_test.cpp',
      'edit_test.cpp',
      'show_test.cpp',
    ),
  },
}

subdir('compile')
