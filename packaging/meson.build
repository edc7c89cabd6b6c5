left_out = []
foreach folder, built : {'formats': with_formats, 'train': with_train, 'mpi': with_mpi}
  left_out += built ? [] : folder
endforeach
install_subdir(
  '../include/tickgraph',
  install_dir: get_option('includedir'),
  exclude_directories: left_out,
  exclude_files: 'tickgraph.h',
)

# A program that links the static library links its dependencies too.
pkg_config_names = []
library_names = with_data_formats and iconv.found() ? ['iconv'] : []
foreach library : private_dependencies
  if library.type_name() == 'pkgconfig'
    pkg_config_names += library.name()
  endif
endforeach

# -fopenmp would also switch OpenMP on in the user's own code, Eigen's included.
link_flags = ['-pthread']
if openmp.found()
  link_flags += cpp.get_id() == 'gcc' ? '-lgomp' : '-fopenmp'
endif
foreach name : library_names
  link_flags += '-l' + name
endforeach

kind = get_option('default_library')
import('pkgconfig').generate(
  name: 'tickgraph',
  description: 'Neural networks that live inside other programs',
  requires: ['xtensor', kind == 'static' ? pkg_config_names : []],
  requires_private: kind == 'both' ? pkg_config_names : [],
  libraries: ['-L${libdir}', '-ltickgraph', kind == 'static' ? link_flags : []],
  libraries_private: kind == 'both' ? link_flags : [],
)

if with_mpi
  import('pkgconfig').generate(
    name: 'tickgraph-mpi',
    description: 'Training with tickgraph on many machines',
    requires: ['tickgraph', kind == 'static' ? mpi.name() : []],
    requires_private: kind == 'both' ? mpi.name() : [],
    libraries: ['-L${libdir}', '-ltickgraph-mpi'],
  )
endif

library_folder = get_option('prefix') / get_option('libdir')
# Not under libdir: that may be lib64, which Debian's CMake does not search.
cmake_folder = get_option('datadir') / 'cmake' / 'tickgraph'
foreach name : ['tickgraph-config.cmake', 'tickgraph-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    format: 'cmake@',
    configuration: {
      'version': meson.project_version(),
      'kind': kind == 'static' ? 'STATIC' : 'SHARED',
      'openmp': openmp.found() ? 'OpenMP::OpenMP_CXX' : '',
      'library': library_folder / import('fs').name(tickgraph.full_path()),
      'include_folder': get_option('prefix') / get_option('includedir'),
      'cmake_folder': get_option('prefix') / cmake_folder,
      'pkg_config_names': ' '.join(pkg_config_names),
      'library_names': ' '.join(library_names),
    },
    install_dir: cmake_folder,
  )
endforeach

if not with_formats
  subdir_done()
endif

# The C library. `meson install --tags c` installs just this.
install_data(
  '../include/tickgraph/tickgraph.h',
  install_dir: get_option('includedir') / 'tickgraph',
  install_tag: 'c',
)

c_name = import('fs').name(tickgraph_c.full_path())
c_paths = ['INTERFACE_INCLUDE_DIRECTORIES=' + get_option('prefix') / get_option('includedir')]
if on_windows
  c_paths += 'IMPORTED_LOCATION=' + get_option('prefix') / get_option('bindir') / c_name
  c_paths += 'IMPORTED_IMPLIB=' + library_folder / c_name + '.a'
else
  c_paths += 'IMPORTED_LOCATION=' + library_folder / c_name
endif
c_cmake_folder = get_option('datadir') / 'cmake' / 'tickgraph-c'
up_to_prefix = []
foreach folder : (get_option('libdir') / 'pkgconfig').split('/')
  up_to_prefix += '..'
endforeach

# Meson's own generator for pkg-config takes no tag.
c_files = [
  ['tickgraph-c-config.cmake.in', 'tickgraph-c-config.cmake', c_cmake_folder],
  ['tickgraph-config-version.cmake.in', 'tickgraph-c-config-version.cmake', c_cmake_folder],
  ['tickgraph-c.pc.in', 'tickgraph-c.pc', get_option('libdir') / 'pkgconfig'],
]
foreach file : c_files
  configure_file(
    input: file[0],
    output: file[1],
    format: 'cmake@',
    configuration: {
      'version': meson.project_version(),
      'paths': '"' + '" "'.join(c_paths) + '"',
      'cmake_folder': get_option('prefix') / c_cmake_folder,
      'up_to_prefix': '/'.join(up_to_prefix),
      'libdir': '${prefix}' / get_option('libdir'),
      'includedir': '${prefix}' / get_option('includedir'),
    },
    install_dir: file[2],
    install_tag: 'c',
  )
endforeach
