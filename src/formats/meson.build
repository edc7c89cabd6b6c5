nlohmann_json = dependency('nlohmann_json', version: '>=3.11', include_type: 'system')
zlib = dependency('zlib', include_type: 'system')
private_dependencies += [nlohmann_json, zlib]

system_sources = files(on_windows ? 'system/windows.cpp' : 'system/posix.cpp')
if host_machine.system() == 'linux'
  system_sources += files('system/attributes_linux.cpp')
elif not on_windows
  system_sources += files('system/attributes_absent.cpp')
endif

# Whoever links the parts chooses between zlib's static and shared library.
file_options = {
  'cold': true,
  'dependencies': [nlohmann_json, zlib.partial_dependency(compile_args: true, includes: true)],
}

bytes_sources = files('dtype.cpp', 'layout.cpp')
parts += {'bytes': {'sources': bytes_sources}}

files_sources = files(
  'archive.cpp',
  'atomic_file.cpp',
  'compression.cpp',
  'detect.cpp',
  'json.cpp',
  'safetensors.cpp',
  'source.cpp',
  'text/utf8.cpp',
)
parts += {'files': {'sources': files_sources + system_sources} + file_options}

model_sources = files('model/format.cpp', 'model/read.cpp', 'model/value.cpp', 'model/write.cpp')
parts += {'model': {'sources': model_sources} + file_options}

stored_sources = files(
  'benchmark_results.cpp',
  'neurons.cpp',
  'weights/entry.cpp',
  'weights/keras.cpp',
  'weights/load.cpp',
  'weights/owner.cpp',
  'weights/plan.cpp',
  'weights/pytorch.cpp',
  'weights/save.cpp',
)
parts += {'stored': {'sources': stored_sources, 'outer': true} + file_options}

data_formats_absent = files('absent/data_formats.cpp')
if not with_data_formats
  parts += {'data': {'sources': data_formats_absent + files('read_error.cpp'), 'outer': true}}
  subdir_done()
endif

cpp.has_header('fast_float/fast_float.h', required: true)
data_dependencies = [
  dependency('libzip', version: '>=1.7', include_type: 'system'),
  dependency('libutf8proc', include_type: 'system'),
]

# Elsewhere iconv is a part of the C library.
iconv = cpp.find_library('iconv', required: false)
if iconv.found()
  data_dependencies += iconv
endif
private_dependencies += data_dependencies

data_sources = files(
  'arrays.cpp',
  'columns.cpp',
  'idx.cpp',
  'npy.cpp',
  'npz.cpp',
  'read_error.cpp',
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
parts += {'data': {'sources': data_sources, 'outer': true, 'dependencies': data_dependencies}}
