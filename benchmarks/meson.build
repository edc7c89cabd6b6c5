# For the programs that time single parts, which may include the library's private headers.
microbenchmark = declare_dependency(
  include_directories: private_include,
  dependencies: [tickgraph_dep, dependency('benchmark', include_type: 'system')],
)

subdir('workloads')
subdir('kernels')
if solvers['ceres'].found()
  executable('nist', 'nist.cpp', dependencies: [tickgraph_dep, solvers['ceres']])
endif
if with_formats
  subdir('formats')
endif
if with_train
  subdir('train')
endif
