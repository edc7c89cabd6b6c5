sources += files(
  'attention.cpp',
  'batch_norm.cpp',
  'batched_product.cpp',
  'blas.cpp',
  'broadcast.cpp',
  'broadcast_plan.cpp',
  'dispatch.cpp',
  'float_mode.cpp',
  'function.cpp',
  'gates.cpp',
  'layer_norm.cpp',
  'noise.cpp',
  'parallel.cpp',
  'peak.cpp',
  'pool.cpp',
  'product.cpp',
  'reduce.cpp',
  'resample.cpp',
  'softmax.cpp',
  'update.cpp',
)
private_dependencies += dependency('openmp')
subdir('convolution')
