sources += files(
  'chains.cpp',
  'common_steps.cpp',
  'constants.cpp',
  'dead_steps.cpp',
  'flow.cpp',
  'folded_norm.cpp',
  'fusion.cpp',
  'order.cpp',
  'placement.cpp',
  'purity.cpp',
  'schedule.cpp',
  'taps_in_place.cpp',
)
