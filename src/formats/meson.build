nlohmann_json = dependency('nlohmann_json', version: '>=3.11', include_type: 'system')
zlib = dependency('zlib', include_type: 'system')
private_dependencies += [nlohmann_json, zlib]

system_sources = files(on_windows ? 'system/windows.cpp' : 'system/posix.cpp')
if host_machine.system() == 'linux'
  system_sources += files('system/attributes_linux.cpp')
elif not on_windows
  system_sources += files('system/attributes_absent.cpp')
endif

# Model files, and what the reader of ONNX files needs.
parts += static_library(
  'model_files',
  'archive.cpp',
  'atomic_file.cpp',
  'compression.cpp',
  'detect.cpp',
  'json.cpp',
  'model/format.cpp',
  'model/read.cpp',
  'model/value.cpp',
  'model/write.cpp',
  'safetensors.cpp',
  'source.cpp',
  'text/utf8.cpp',
  system_sources,
  kwargs: library_options,
  # Whoever links this chooses between zlib's static and shared library.
  dependencies: [nlohmann_json, zlib.partial_dependency(compile_args: true, includes: true)],
  override_options: for_size,
)
sources += files('dtype.cpp', 'layout.cpp')

outer_sources += files(
  'benchmark_results.cpp',
  'neurons.cpp',
  'read_error.cpp',
  'weights/entry.cpp',
  'weights/keras.cpp',
  'weights/load.cpp',
  'weights/owner.cpp',
  'weights/plan.cpp',
  'weights/pytorch.cpp',
  'weights/save.cpp',
)

data_formats_absent = files('absent/data_formats.cpp')
if not with_data_formats
  outer_sources += data_formats_absent
  subdir_done()
endif

cpp.has_header('fast_float/fast_float.h', required: true)
private_dependencies += [
  dependency('libzip', version: '>=1.7', include_type: 'system'),
  dependency('libutf8proc', include_type: 'system'),
]

# Elsewhere iconv is a part of the C library.
iconv = cpp.find_library('iconv', required: false)
if iconv.found()
  private_dependencies += iconv
endif

outer_sources += files(
  'arrays.cpp',
  'columns.cpp',
  'idx.cpp',
  'npy.cpp',
  'npz.cpp',
  'text/comments.cpp',
  'text/encoding.cpp',
  'text/labels.cpp',
  'text/lines.cpp',
  'text/numbers.cpp',
  'text/rows.cpp',
  'text/sample.cpp',
  'text/structure.cpp',
  'text/table.cpp',
)
