# This runs once for a derivative, so it is optimized for size, which also compiles sooner.
parts += static_library(
  'derivative',
  'derivative_rules.cpp',
  'derivatives.cpp',
  'directions.cpp',
  'elementwise_rules.cpp',
  'for_solvers.cpp',
  'formula.cpp',
  'layer_rules.cpp',
  'row_terms.cpp',
  'rules.cpp',
  'scan_rule.cpp',
  'session.cpp',
  'sweep.cpp',
  'transpose.cpp',
  kwargs: library_options,
  override_options: for_size,
)
