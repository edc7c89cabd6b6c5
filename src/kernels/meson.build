kernel_sources += files(
  'arithmetic.cpp',
  'attention.cpp',
  'batch_norm.cpp',
  'batched_product.cpp',
  'broadcast.cpp',
  'broadcast_plan.cpp',
  'cell_row.cpp',
  'chain.cpp',
  'denormals.cpp',
  'dispatch.cpp',
  'float_mode.cpp',
  'function.cpp',
  'function_names.cpp',
  'gates.cpp',
  'layer_norm.cpp',
  'noise.cpp',
  'orthonormal.cpp',
  'outer.cpp',
  'parallel.cpp',
  'peak.cpp',
  'pool.cpp',
  'product.cpp',
  'reduce.cpp',
  'resample.cpp',
  'scaled.cpp',
  'softmax.cpp',
  'sparse.cpp',
  'taps.cpp',
  'transpose.cpp',
  'update.cpp',
)
subdir('convolution')

# Only these files know of OpenBLAS and OpenMP, so one set of objects links with or without them.
backend_absent = files('backend/blas_absent.cpp', 'backend/team_absent.cpp')
backend = static_library(
  'backend',
  openblas.found() ? 'backend/blas.cpp' : backend_absent[0],
  openmp.found() ? 'backend/team.cpp' : backend_absent[1],
  kwargs: library_options,
  dependencies: [xtensor, highway, openblas, openmp],
  override_options: ['cpp_std=c++20', 'unity=off'],
)
