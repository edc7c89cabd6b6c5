core_sources = files(
  'any_module.cpp',
  'array_ref.cpp',
  'buffer.cpp',
  'chart_axis.cpp',
  'context.cpp',
  'error.cpp',
  'initializer.cpp',
  'invoke.cpp',
  'json_writer.cpp',
  'parameter.cpp',
  'random.cpp',
  'report.cpp',
  'settings.cpp',
  'shape.cpp',
  'view.cpp',
  'weight_state.cpp',
)
parts += {'core': {'sources': core_sources}}
