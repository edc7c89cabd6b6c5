# Times the kernels.

executable('axis_sweep', 'axis_sweep.cpp', cpp_args: native, dependencies: tickgraph_dep)

onednn = cpp.find_library('dnnl', has_headers: ['dnnl.h'], required: false)
if onednn.found()
  executable(
    'product_sweep',
    'product_sweep.cpp',
    include_directories: private_include,
    dependencies: [tickgraph_dep, openblas, onednn, dependency('openmp')],
  )
  executable(
    'convolution_sweep',
    'convolution_sweep.cpp',
    include_directories: private_include,
    dependencies: [tickgraph_dep, onednn, dependency('openmp')],
  )
endif
