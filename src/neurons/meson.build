outer_sources += files(
  'depth.cpp',
  'lowering.cpp',
  'network.cpp',
  'show.cpp',
  'state.cpp',
  'stored.cpp',
  'train.cpp',
  'unit.cpp',
)
