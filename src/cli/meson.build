cli_sources = files(
  'commands/bench.cpp',
  'commands/column_flags.cpp',
  'commands/convert.cpp',
  'commands/evaluate.cpp',
  'commands/info.cpp',
  'commands/inspect.cpp',
  'commands/job.cpp',
  'commands/predict.cpp',
  'commands/results.cpp',
  'commands/train.cpp',
  'blas_threads.cpp',
  'cores.cpp',
  'experiment/column_choice.cpp',
  'experiment/data_sets.cpp',
  'experiment/doubts.cpp',
  'experiment/experiment.cpp',
  'experiment/layers.cpp',
  'experiment/monitor.cpp',
  'experiment/older_run.cpp',
  'experiment/optimizer.cpp',
  'experiment/recipe.cpp',
  'experiment/remedies.cpp',
  'experiment/settings.cpp',
  'main.cpp',
  'model_file.cpp',
  'run/chart.cpp',
  'run/files.cpp',
  'run/log.cpp',
  'run/recorder.cpp',
  'run/report.cpp',
  'run/summary.cpp',
  'text.cpp',
  'yaml/file.cpp',
  'yaml/parameters.cpp',
  'yaml/value.cpp',
)

versions = []
foreach library : [xtensor, highway, yaml_cpp, cli11]
  versions += library.name() + ' ' + library.version()
endforeach

tickgraph_program = executable(
  'tickgraph',
  cli_sources,
  cpp_args: [
    '-DTICKGRAPH_VERSION="@0@"'.format(meson.project_version()),
    '-DTICKGRAPH_COMPILER="@0@ @1@"'.format(cpp.get_id(), cpp.version()),
    '-DTICKGRAPH_LIBRARIES="@0@"'.format(', '.join(versions)),
    '-DTICKGRAPH_WITH_MPI=@0@'.format(with_mpi.to_int()),
    '-DTICKGRAPH_WITH_ONNX=@0@'.format(with_onnx.to_int()),
  ],
  include_directories: private_include,
  dependencies: [tickgraph_dep, tickgraph_mpi_dep, nlohmann_json, yaml_cpp, cli11],
  override_options: ['cpp_std=c++20'],
  install: true,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
)
