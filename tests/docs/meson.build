samples = find_program('samples.py')
sample_options = []
# A block asks for one of the solvers with needs=NAME.
foreach name, library : solvers
  sample_options += [library.found() ? '--found' : '--missing', name]
endforeach

foreach page : run_command(samples, check: true).stdout().split()
  name = 'docs_' + import('fs').stem(page).to_lower().underscorify()
  text = import('fs').read(meson.project_source_root() / page)
  sample_dependencies = [test_support]
  foreach solver, library : solvers
    sample_dependencies += text.contains('needs=' + solver) ? library : []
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
