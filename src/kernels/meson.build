kernel_sources = files(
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
  'repeat.cpp',
  'resample.cpp',
  'scaled.cpp',
  'softmax.cpp',
  'sparse.cpp',
  'taps.cpp',
  'transpose.cpp',
  'update.cpp',
)
subdir('convolution')

left_out = '0'
foreach name, target : {'avx2': 'HWY_AVX2', 'avx512': 'HWY_AVX3'}
  left_out += name in get_option('instruction_sets') ? '' : '|' + target
endforeach

# A kernel's file includes itself for each instruction set, which rules out a unity build. Its loops
# are vectorized and unrolled already, so -O3 would only add size and build time.
kernel_level = get_option('optimization') == '3' ? '2' : get_option('optimization')
kernels = static_library(
  'kernels',
  kernel_sources,
  include_directories: library_options['include_directories'],
  cpp_args: [library_options['cpp_args'], f'-DTICKGRAPH_LEFT_OUT=@left_out@'],
  dependencies: highway,
  override_options: ['cpp_std=c++20', 'unity=off', 'optimization=' + kernel_level],
)

# Only these files know of OpenBLAS and OpenMP, so one set of objects links with or without them.
backend_absent = files('backend/blas_absent.cpp', 'backend/team_absent.cpp')
backend = static_library(
  'backend',
  openblas.found() ? 'backend/blas.cpp' : backend_absent[0],
  openmp.found() ? 'backend/team.cpp' : backend_absent[1],
  on_windows and cpp.get_id() == 'gcc' ? 'backend/math_mingw.cpp' : [],
  kwargs: library_options,
  dependencies: [xtensor, highway, openblas, openmp],
  override_options: ['cpp_std=c++20', 'unity=off'],
)
