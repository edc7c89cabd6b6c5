exact_references = []
if on_windows and cpp.get_id() == 'gcc'
  exact_references = declare_dependency(
    link_whole: static_library('exact_mingw', 'exact_mingw.cpp'),
    link_args: '-lquadmath',
  )
endif

suites += {
  'kernels': {
    'sources': files(
      'broadcast_test.cpp',
      'function_test.cpp',
      'machine_test.cpp',
      'math_test.cpp',
      'product_test.cpp',
      'reduce_test.cpp',
      'softmax_test.cpp',
      'sparse_test.cpp',
      'update_test.cpp',
    ),
    'dependencies': [highway, exact_references],
    # The naive references are most of the running time.
    'optimization': '1',
  },
}
suites += {
  'image_kernels': {'sources': files('convolution_test.cpp', 'pool_test.cpp'), 'optimization': '1'},
}
suites += {
  'layer_kernels': {
    'sources': files(
      'attention_test.cpp',
      'cell_row_test.cpp',
      'chain_test.cpp',
      'gates_test.cpp',
      'noise_test.cpp',
      'normalization_test.cpp',
      'outer_test.cpp',
      'public_test.cpp',
      'scaled_test.cpp',
    ),
    'optimization': '1',
  },
}

if not (openblas.found() and openmp.found())
  subdir_done()
endif

# A program of its own, so that nothing has computed before it.
process_test = executable(
  'test_process',
  'process_test.cpp',
  dependencies: [test_support, openblas, openmp],
)
test('process', process_test, timeout: 300)

# Debian keeps each build of OpenBLAS in a folder of its own.
openblas_openmp = openblas.get_variable('libdir', default_value: '') / '../openblas-openmp'
if import('fs').is_dir(openblas_openmp)
  test('process_openblas_openmp', process_test, env: {'LD_LIBRARY_PATH': openblas_openmp}, timeout: 300)
endif
