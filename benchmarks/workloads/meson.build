# Each NAME/SIDE.cpp becomes the program NAME_SIDE. A side that is named after a peer links that
# peer and is left out where it is absent; any other side links tickgraph.

native = cpp.get_supported_arguments('-march=' + get_option('peer_march'))
peers = {
  'casadi': cpp.find_library('dl', required: false),
  'loop': declare_dependency(compile_args: native),
  'eigen': declare_dependency(
    # GCC 12 takes its own AVX-512 intrinsics for uninitialized.
    compile_args: [
      '-DNDEBUG',
      native,
      cpp.get_supported_arguments('-Wno-uninitialized', '-Wno-maybe-uninitialized'),
    ],
    dependencies: dependency('eigen3', include_type: 'system', required: false, disabler: true),
  ),
  'ceres': (
    solvers['ceres'].found()
    ? declare_dependency(compile_args: ['-DNDEBUG', native], dependencies: solvers['ceres'])
    : disabler()
  ),
  'libtorch': disabler(),
  'onnxruntime': disabler(),
}
prebuilt_peers = {
  'libtorch': {'include': 'include/torch/csrc/api/include', 'link': ['-ltorch_cpu', '-lc10']},
  'onnxruntime': {'include': 'include/onnxruntime', 'link': ['-lonnxruntime']},
}
fs = import('fs')
foreach prefix : get_option('peer_prefixes')
  foreach name, peer : prebuilt_peers
    if fs.is_dir(prefix / peer['include'])
      peers += {
        name: declare_dependency(
          compile_args: ['-isystem' + prefix / 'include', '-isystem' + prefix / peer['include']],
          link_args: ['-L' + prefix / 'lib', '-Wl,-rpath,' + prefix / 'lib', peer['link']],
        ),
      }
    endif
  endforeach
endforeach

harness_include = include_directories('..')
harness = declare_dependency(
  link_with: static_library('harness', '../harness/side.cpp', include_directories: harness_include),
  include_directories: harness_include,
)

list_sides = 'import glob; print(*sorted(glob.glob("*/*.cpp", root_dir=r"@0@")))'
sides = run_command('python3', '-c', list_sides.format(meson.current_source_dir()), check: true)
foreach source : sides.stdout().split()
  executable(
    fs.parent(source) + '_' + fs.stem(source),
    source,
    include_directories: private_include,
    dependencies: [harness, peers.get(fs.stem(source), tickgraph_dep)],
    # The harness finds each program by its source file.
    override_options: ['unity=off'],
  )
endforeach
