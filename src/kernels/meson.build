sources += files(
  'blas.cpp',
  'broadcast.cpp',
  'broadcast_plan.cpp',
  'dispatch.cpp',
  'float_mode.cpp',
  'function.cpp',
  'parallel.cpp',
  'product.cpp',
  'reduce.cpp',
  'softmax.cpp',
  'update.cpp',
)
private_dependencies += dependency('openmp')
