sources += files(
  'dispatch.cpp',
  'float_mode.cpp',
  'parallel.cpp',
  'reduce.cpp',
)
private_dependencies += dependency('openmp')
