sources += files(
  'any_module.cpp',
  'array_ref.cpp',
  'buffer.cpp',
  'context.cpp',
  'error.cpp',
  'initializer.cpp',
  'invoke.cpp',
  'parameter.cpp',
  'random.cpp',
  'settings.cpp',
  'shape.cpp',
  'weight_state.cpp',
)
