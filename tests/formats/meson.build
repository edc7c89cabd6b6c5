suites += {
  'formats': {
    'sources': files(
      'archive_test.cpp',
      'binary_test.cpp',
      'text_test.cpp',
    ),
  },
}

# For scripts/cross_formats.py.
executable(
  'copy_archive',
  'copy_archive.cpp',
  include_directories: private_include,
  dependencies: tickgraph_dep,
  build_by_default: false,
)
