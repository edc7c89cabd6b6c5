sources += files(
  'common_steps.cpp',
  'compile.cpp',
  'constants.cpp',
  'dead_steps.cpp',
  'folded_norm.cpp',
  'fusion.cpp',
  'placement.cpp',
  'plan.cpp',
  'program.cpp',
  'purity.cpp',
  'schedule.cpp',
)
