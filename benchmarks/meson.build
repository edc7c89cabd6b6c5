# For the programs that time single parts, which may include the library's private headers.
microbenchmark = declare_dependency(
  include_directories: private_include,
  dependencies: [tickgraph_dep, dependency('benchmark', include_type: 'system')],
)

subdir('workloads')
subdir('kernels')
if with_formats
  subdir('formats')
endif
if with_train
  subdir('train')
endif
