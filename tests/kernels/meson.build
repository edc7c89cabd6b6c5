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
    'dependencies': [highway, openblas],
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
      'gates_test.cpp',
      'noise_test.cpp',
      'normalization_test.cpp',
    ),
    'optimization': '1',
  },
}
