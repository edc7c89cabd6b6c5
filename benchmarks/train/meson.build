executable(
  'bench_trainer',
  'trainer.cpp',
  cpp_args: with_mpi ? '-DWITH_MPI' : [],
  dependencies: [tickgraph_dep, tickgraph_mpi_dep],
)
