rules_sources = files('optimizer.cpp', 'pattern.cpp', 'rules.cpp', 'schedule.cpp', 'stepper.cpp')
parts += {'rules': {'sources': rules_sources}}

objective_sources = files(
  'bounds.cpp',
  'chunk_check.cpp',
  'coordinates.cpp',
  'curvature.cpp',
  'lbfgs.cpp',
  'line_search.cpp',
  'loss.cpp',
  'objective.cpp',
  'samples.cpp',
  'shadow.cpp',
  'sharded_loss.cpp',
)
parts += {'objective': {'sources': objective_sources}}
