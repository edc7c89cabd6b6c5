outer_sources += files(
  'pictures.cpp',
  'products.cpp',
  'results.cpp',
  'run.cpp',
  'subject.cpp',
  'timing.cpp',
)
