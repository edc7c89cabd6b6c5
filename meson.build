project(
  'tickgraph',
  'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: [
    'cpp_std=c++20',
    'buildtype=release',
    'warning_level=3',
    'default_library=static',
    'pkgconfig.relocatable=true',
  ],
)

cpp = meson.get_compiler('cpp')

xtensor = dependency('xtensor', version: '>=0.24', include_type: 'system')
highway = dependency('libhwy', version: '>=1.0.3', include_type: 'system')
openblas = dependency('openblas', include_type: 'system')

public_include = include_directories('include')
private_include = include_directories('src')

# Each layer adds its files, and the libraries that only it needs.
sources = []
private_dependencies = [highway, openblas, dependency('threads')]

subdir('src/core')
subdir('src/kernels')
subdir('modules')
subdir('src/graph')
subdir('src/nn')
subdir('src/transform')
subdir('src/bench')
subdir('src/optim')
with_formats = not get_option('formats').disabled()
if with_formats
  subdir('src/formats')
endif

tickgraph = library(
  'tickgraph',
  sources,
  include_directories: [public_include, private_include],
  dependencies: [xtensor, private_dependencies],
  cpp_args: cpp.get_supported_arguments('-fno-semantic-interposition'),
  override_options: ['cpp_std=c++20'],
  version: meson.project_version(),
  install: true,
)

tickgraph_dep = declare_dependency(
  link_with: tickgraph,
  include_directories: public_include,
  dependencies: xtensor,
)
meson.override_dependency('tickgraph', tickgraph_dep)

subdir('packaging')

foreach part : ['tests', 'examples', 'benchmarks']
  if get_option(part)
    subdir(part)
  endif
endforeach
