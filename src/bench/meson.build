bench_sources = files(
  'pictures.cpp',
  'products.cpp',
  'results.cpp',
  'run.cpp',
  'subject.cpp',
  'timing.cpp',
)
parts += {'bench': {'sources': bench_sources, 'outer': true}}
