neurons_sources = files(
  'depth.cpp',
  'lowering.cpp',
  'network.cpp',
  'show.cpp',
  'state.cpp',
  'stored.cpp',
  'train.cpp',
  'unit.cpp',
)
parts += {'neurons': {'sources': neurons_sources, 'outer': true}}
