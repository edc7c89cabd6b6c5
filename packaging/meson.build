install_subdir('../include/tickgraph', install_dir: get_option('includedir'))

import('pkgconfig').generate(
  tickgraph,
  description: 'Neural networks that live inside other programs',
  requires: 'xtensor',
)

# A program that links the static library links its dependencies too.
pkg_config_names = []
library_names = []
foreach library : private_dependencies
  if library.type_name() == 'pkgconfig'
    pkg_config_names += library.name()
  elif library.type_name() == 'library'
    library_names += library.name()
  endif
endforeach

library_folder = get_option('prefix') / get_option('libdir')
cmake_folder = get_option('libdir') / 'cmake' / 'tickgraph'
foreach name : ['tickgraph-config.cmake', 'tickgraph-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    format: 'cmake@',
    configuration: {
      'version': meson.project_version(),
      'kind': get_option('default_library') == 'static' ? 'STATIC' : 'SHARED',
      'library': library_folder / import('fs').name(tickgraph.full_path()),
      'include_folder': get_option('prefix') / get_option('includedir'),
      'cmake_folder': get_option('prefix') / cmake_folder,
      'pkg_config_names': ' '.join(pkg_config_names),
      'library_names': ' '.join(library_names),
    },
    install_dir: cmake_folder,
  )
endforeach
