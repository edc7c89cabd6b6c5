# A library of its own, so that only programs that ask for MPI link it.
tickgraph_mpi = library(
  'tickgraph-mpi',
  'world.cpp',
  cpp_args: ['-DOMPI_SKIP_MPICXX', '-DMPICH_SKIP_MPICXX'],
  dependencies: [tickgraph_dep, mpi],
  override_options: ['cpp_std=c++20'],
  version: meson.project_version(),
  install: true,
)
tickgraph_mpi_dep = declare_dependency(link_with: tickgraph_mpi, dependencies: tickgraph_dep)
meson.override_dependency('tickgraph-mpi', tickgraph_mpi_dep)
