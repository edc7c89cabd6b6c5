samples = find_program('samples.py')
sample_options = [with_onnx ? '--found' : '--missing', 'protozero']
sample_dependencies = []
# A block asks for one of these with needs=NAME.
foreach name, library : solvers + {'mpi': tickgraph_mpi_dep, 'c': tickgraph_c_dep}
  sample_options += [library.found() ? '--found' : '--missing', name]
  sample_dependencies += library
endforeach

pages = []
foreach page : run_command(samples, check: true).stdout().split()
  pages += meson.project_source_root() / page
endforeach

suites += {
  'docs': {
    'sources': custom_target(
      input: pages,
      output: 'samples.cpp',
      command: [samples, '@INPUT@', sample_options],
      capture: true,
    ),
    # Samples name results to show their types, and leave them there.
    'cpp_args': cpp.get_supported_arguments(
      '-Wno-unused',
      '-Wno-unused-parameter',
      '-Wno-unused-result',
    ),
    'dependencies': sample_dependencies,
  },
}
