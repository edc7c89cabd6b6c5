c_wrapper = static_library(
  'c_wrapper',
  'call.cpp',
  'flat.cpp',
  'function.cpp',
  'models.cpp',
  'objective.cpp',
  'options.cpp',
  'time.cpp',
  'values.cpp',
  data_formats_absent,
  include_directories: library_options['include_directories'],
  cpp_args: [
    library_options['cpp_args'],
    '-DTICKGRAPH_VERSION="@0@"'.format(meson.project_version()),
  ],
  override_options: for_size,
)

if host_machine.system() == 'darwin'
  c_link_args = ['-Wl,-exported_symbol,_tg_*', '-Wl,-dead_strip']
else
  c_link_args = [
    '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    '-Wl,--gc-sections',
  ]
endif
# Much of the code is the same for `float` and `double`. Keeping one copy saves a tenth of the size.
folding = ['-fuse-ld=gold', '-Wl,--icf=safe']
if get_option('b_sanitize') == 'none' and not on_windows and cpp.has_multi_link_arguments(folding)
  c_link_args += folding
endif
c_library_options = {
  'link_whole': c_wrapper,
  'link_args': c_link_args,
  'link_depends': files('exports.map'),
  'link_language': 'cpp',
}

self_contained = not openblas.found() and not openmp.found()
zlib_folder = zlib.get_variable(pkgconfig: 'libdir', default_value: '/usr/lib')
static_zlib = cpp.find_library('z', static: true, dirs: zlib_folder, required: self_contained)

# Highway is all headers but for its assertions, so an optimized build does not link its library.
tickgraph_c = shared_library(
  'tickgraph-c',
  kwargs: c_library_options,
  link_with: [inner_libraries, backend],
  dependencies: [highway, self_contained ? static_zlib : zlib],
  name_prefix: on_windows ? '' : 'lib',
  # The binary interface only grows, so this stays 0.
  soversion: on_windows ? '' : '0',
  install: true,
  install_tag: 'c',
)
alias_target('tickgraph-c', tickgraph_c)
tickgraph_c_dep = declare_dependency(link_with: tickgraph_c, include_directories: public_include)
meson.override_dependency('tickgraph-c', tickgraph_c_dep)
