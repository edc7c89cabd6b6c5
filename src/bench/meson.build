sources += files(
  'products.cpp',
  'results.cpp',
  'run.cpp',
  'subject.cpp',
  'timing.cpp',
)
