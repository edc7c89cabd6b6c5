sources += files(
  'error.cpp',
  'shape.cpp',
)
