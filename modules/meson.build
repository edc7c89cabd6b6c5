sources += files(
  'activation.cpp',
  'linear.cpp',
)
