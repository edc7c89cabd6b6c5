private_dependencies += [
  dependency('zlib', include_type: 'system'),
]

sources += files(
  'arrays.cpp',
  'atomic_file.cpp',
  'compression.cpp',
  'detect.cpp',
  'dtype.cpp',
  'idx.cpp',
  'layout.cpp',
  'npy.cpp',
  'source.cpp',
)
