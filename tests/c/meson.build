c_models = custom_target(
  command: [
    executable(
      'write_models',
      'write_models.cpp',
      dependencies: tickgraph_dep,
      override_options: ['optimization=0'],
    ),
    '@OUTDIR@',
  ],
  output: [
    'square.safetensors',
    'counter.onnx',
    'counter.safetensors',
    'filter.safetensors',
    'layer.onnx',
    'layer.safetensors',
    'rosenbrock.safetensors',
  ],
  build_by_default: true,
)

# The same objects as the build's own library, with the stand-ins for OpenBLAS and OpenMP. So this
# is what a self-contained build makes, for the price of a link.
c_libraries = {'c': tickgraph_c}
self_contained_library = tickgraph_c
is_plain_build = get_option('b_sanitize') == 'none' and get_option('buildtype') == 'release'
can_ship = is_plain_build and static_zlib.found()
if can_ship and not self_contained
  self_contained_library = shared_library(
    'tickgraph-c-self-contained',
    backend_absent,
    kwargs: c_library_options + library_options,
    link_with: inner_libraries,
    dependencies: [highway, static_zlib],
    override_options: ['unity=off'],
  )
  c_libraries += {'c_self_contained': self_contained_library}
endif

foreach name, library : c_libraries
  program = executable(
    'test_' + name,
    'interface_test.c',
    include_directories: public_include,
    link_with: library,
    # A sanitized library needs the sanitizers' runtime for C++.
    link_language: 'cpp',
    dependencies: cpp.find_library('m', required: false),
    override_options: ['c_std=c99', 'optimization=0'],
  )
  test(
    name,
    program,
    args: meson.current_build_dir(),
    depends: c_models,
    workdir: meson.project_source_root(),
    # Both write the same files.
    is_parallel: false,
    timeout: 300,
  )
endforeach

if host_machine.system() != 'linux'
  subdir_done()
endif

# Elsewhere a library does not use the program's `operator new`.
test(
  'c_memory',
  executable(
    'test_c_memory',
    'memory_test.cpp',
    dependencies: [test_support, tickgraph_c_dep],
    override_options: ['optimization=0'],
  ),
  env: {'MODELS': meson.current_build_dir()},
  depends: c_models,
  timeout: 300,
)

if can_ship
  test('self_contained', find_program('self_contained.sh'), args: self_contained_library)
  test(
    'self_contained_unloads',
    executable(
      'test_unload',
      'unload_test.c',
      include_directories: public_include,
      dependencies: dependency('dl'),
      # ISO C cannot turn what `dlsym` gives into a function.
      override_options: ['warning_level=2'],
    ),
    args: [self_contained_library, c_models[0]],
  )
endif
