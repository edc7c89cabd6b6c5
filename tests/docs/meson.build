samples = find_program('samples.py')
sample_options = []
# A block asks for one of these with needs=NAME.
optional_libraries = solvers + {'mpi': tickgraph_mpi_dep}
foreach name, library : optional_libraries
  sample_options += [library.found() ? '--found' : '--missing', name]
endforeach

sample_options += [with_onnx ? '--found' : '--missing', 'protozero']

foreach page : run_command(samples, check: true).stdout().split()
  name = 'docs_' + import('fs').stem(page).to_lower().underscorify()
  text = import('fs').read(meson.project_source_root() / page)
  sample_dependencies = [test_support]
  foreach key, library : optional_libraries
    sample_dependencies += text.contains('needs=' + key) ? library : []
  endforeach
  program = executable(
    'test_' + name,
    custom_target(
      input: meson.project_source_root() / page,
      output: name + '.cpp',
      command: [samples, '@INPUT@', sample_options],
      capture: true,
    ),
    # Samples name results to show their types, and leave them there.
    cpp_args: cpp.get_supported_arguments(
      '-Wno-unused',
      '-Wno-unused-parameter',
      '-Wno-unused-result',
    ),
    dependencies: sample_dependencies,
    override_options: ['optimization=0'],
  )
  test(name, program, workdir: meson.project_source_root(), timeout: 600)
endforeach
