running_sources = files(
  'compile/compile.cpp',
  'compile/program.cpp',
  'compile/seen_shapes.cpp',
  'nan_trap.cpp',
  'observer.cpp',
  'profiler.cpp',
)
parts += {'running': {'sources': running_sources}}

transform_sources = files(
  'check.cpp',
  'compile/print.cpp',
  'cut.cpp',
  'dot.cpp',
  'edit.cpp',
  'edit_plan.cpp',
  'expression.cpp',
  'node.cpp',
  'substitute.cpp',
  'summary.cpp',
)
parts += {'transform': {'sources': transform_sources, 'cold': true}}

derivative_sources = files(
  'derivative/derivative_rules.cpp',
  'derivative/derivatives.cpp',
  'derivative/directions.cpp',
  'derivative/elementwise_rules.cpp',
  'derivative/for_solvers.cpp',
  'derivative/formula.cpp',
  'derivative/layer_rules.cpp',
  'derivative/row_terms.cpp',
  'derivative/rules.cpp',
  'derivative/scan_rule.cpp',
  'derivative/session.cpp',
  'derivative/sweep.cpp',
  'derivative/transpose.cpp',
)
parts += {'derivative': {'sources': derivative_sources, 'cold': true}}

stream_sources = files('stream/streamer.cpp')
parts += {'stream': {'sources': stream_sources, 'cold': true}}
