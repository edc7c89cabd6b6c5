if with_formats
  subdir('c')
endif
if on_windows
  # Some of the others use POSIX.
  subdir_done()
endif

# Each example is one file, NAME.cpp, and lists the libraries that only it needs.
examples = {'stream': []}
if with_formats
  examples += {
    'cnn': [],
    'neurons': [],
    'resnet18': [],
    'speech': [],
  }
endif

foreach name, libraries : examples
  executable(name, name + '.cpp', dependencies: [tickgraph_dep, libraries])
endforeach

# The demo links only the parts that it uses, so that a first build need not wait for the others.
if with_formats
  used = [kernels, backend]
  foreach name : ['core', 'modules', 'graph', 'rules', 'bytes', 'files', 'data']
    used += part_libraries[name]
  endforeach
  executable(
    'mlp',
    'mlp.cpp',
    include_directories: public_include,
    link_with: used,
    dependencies: [xtensor, private_dependencies],
  )
endif

# These check what they find, so they are tests too.
fits = {
  'ising': [],
  'kernels': [highway],
  'oscillator': [],
  'poisson': [],
  'potential': [],
  'wavenet': [],
}
if with_train
  fits += {'pretrain': [], 'trials': []}
endif
if solvers['nlopt'].found() and solvers['ceres'].found()
  fits += {'solvers': [solvers['nlopt'], solvers['ceres']]}
endif
if solvers['ipopt'].found()
  fits += {'pendulum': [solvers['ipopt']]}
endif
foreach name, libraries : fits
  program = executable(
    name,
    name + '.cpp',
    dependencies: [tickgraph_dep, libraries],
    override_options: ['unity=off'],
  )
  test('example_' + name, program)
endforeach
