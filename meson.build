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
    # conda's pkg-config takes the prefix to lie two folders above the .pc file.
    'libdir=lib',
  ],
)

cpp = meson.get_compiler('cpp')
# A subproject is built once and not edited, so it compiles many files as one, whatever its parent
# does.
unity = meson.is_subproject() or get_option('unity') != 'off'
unity_size = meson.is_subproject() ? 16 : get_option('unity_size')
if unity and cpp.get_id() == 'gcc'
  # It takes the source files of a unity build for headers.
  add_project_arguments('-Wno-subobject-linkage', language: 'cpp')
endif

xtensor = dependency('xtensor', version: '>=0.24', include_type: 'system')
highway = dependency('libhwy', version: '>=1.0.3', include_type: 'system')
openblas = dependency('openblas', include_type: 'system', required: get_option('blas'))
openmp = dependency('openmp', required: get_option('openmp'))
on_windows = host_machine.system() == 'windows'
if on_windows and cpp.get_id() == 'gcc'
  # There GCC does not align the stack for AVX, yet it moves vectors as if it did.
  add_project_arguments('-Wa,-muse-unaligned-vector-move,-mbig-obj', language: 'cpp')
  # Windows has neither GCC's runtime nor its threads.
  add_project_link_arguments('-static', language: 'cpp')
endif

public_include = include_directories('include')
private_include = include_directories('src', '.')

# Each layer adds its parts, and the libraries that only it needs. A part becomes a static library.
# It is {'name': {'sources': files(...)}}, with any of:
#   'cold': true     It runs once for a model, so it is optimized for size, which compiles sooner.
#   'outer': true    The C library does not need it.
#   'dependencies'
parts = {}
private_dependencies = [highway, openblas, openmp, dependency('threads')]

# With a section for each function, a link can leave out those that it does not need.
library_options = {
  'include_directories': [public_include, private_include],
  'cpp_args': cpp.get_supported_arguments(
    '-fno-semantic-interposition',
    on_windows ? [] : ['-ffunction-sections', '-fdata-sections'],
  ),
}
for_speed = ['cpp_std=c++20', 'unity=' + (unity ? 'on' : 'off'), f'unity_size=@unity_size@']
for_size = for_speed + ['optimization=' + (get_option('optimization') == '0' ? '0' : 's')]

subdir('src/core')
subdir('src/kernels')
subdir('modules')
subdir('src/graph')
subdir('src/nn')
subdir('src/transform')
subdir('src/bench')
subdir('src/optim')
subdir('src/neurons')
with_formats = not get_option('formats').disabled()
with_data_formats = with_formats and not get_option('data_formats').disabled()
if with_formats
  subdir('src/formats')
  subdir('src/onnx')
endif
train = get_option('train').require(with_data_formats, error_message: 'it needs all formats')
with_train = train.allowed()
if with_train
  subdir('src/train')
endif

padding = configure_file(output: 'padding.cpp', command: ['echo'], capture: true)
part_libraries = {}
inner_libraries = [kernels]
outer_libraries = []
foreach name, part : parts
  part_libraries += {
    name: static_library(
      name,
      part['sources'],
      # Meson 1.0 expects one object too many if the files exactly fill a unity build's groups.
      unity and part['sources'].length() % unity_size == 0 ? padding : [],
      kwargs: library_options,
      dependencies: [xtensor, highway, part.get('dependencies', [])],
      override_options: part.get('cold', false) ? for_size : for_speed,
    ),
  }
  if part.get('outer', false)
    outer_libraries += part_libraries[name]
  else
    inner_libraries += part_libraries[name]
  endif
endforeach

tickgraph = library(
  'tickgraph',
  dependencies: private_dependencies,
  link_whole: [inner_libraries, backend, outer_libraries],
  version: meson.project_version(),
  install: true,
)

tickgraph_dep = declare_dependency(
  link_with: tickgraph,
  include_directories: public_include,
  dependencies: xtensor,
)
meson.override_dependency('tickgraph', tickgraph_dep)

if with_formats
  subdir('src/c')
endif

# The packages of MPI's C interface. Meson's own search would link the obsolete C++ bindings.
mpi = dependency('ompi-c', 'mpich', 'mpi-c', include_type: 'system', required: get_option('mpi'))
with_mpi = mpi.found()
tickgraph_mpi_dep = dependency('', required: false)
if with_mpi
  subdir('src/mpi')
endif

subdir('packaging')

cli = get_option('cli').require(with_train, error_message: 'the program needs formats and train')
cli = cli.disable_auto_if(meson.is_subproject())
yaml_cpp = dependency('yaml-cpp', version: '>=0.7', include_type: 'system', required: cli)
cli11 = dependency('CLI11', version: '>=2.1', include_type: 'system', required: cli)
with_cli = yaml_cpp.found() and cli11.found()
if with_cli
  subdir('src/cli')
endif

# What the adapters adapt to. Only tests and examples link these.
if get_option('tests') or get_option('examples') or get_option('benchmarks')
  ensmallen_include = get_option('ensmallen_include')
  ensmallen = declare_dependency(
    compile_args: [
      '-DARMA_DONT_USE_WRAPPER',
      '-DARMA_DONT_USE_SUPERLU',
      ensmallen_include == '' ? [] : '-isystem' + ensmallen_include,
    ],
    dependencies: openblas,
  )
  # Meson misreads Ceres's CMake package, and loses libraries.
  ceres = declare_dependency(
    dependencies: [
      cpp.find_library('ceres', has_headers: 'ceres/version.h', required: false, disabler: true),
      dependency('eigen3', include_type: 'system', required: false, disabler: true),
      dependency('libglog', 'glog', include_type: 'system', required: false, disabler: true),
    ],
  )
  absent = dependency('', required: false)
  solvers = {
    'nlopt': dependency('nlopt', include_type: 'system', required: false),
    'ipopt': dependency('ipopt', include_type: 'system', required: false),
    'ceres': is_disabler(ceres) ? absent : ceres,
    'ensmallen': cpp.has_header('ensmallen.hpp', dependencies: ensmallen) ? ensmallen : absent,
  }
endif

foreach part : ['tests', 'examples', 'benchmarks']
  if get_option(part)
    subdir(part)
  endif
endforeach
