cpp.has_header('fast_float/fast_float.h', required: true)

nlohmann_json = dependency('nlohmann_json', version: '>=3.11', include_type: 'system')
private_dependencies += [
  dependency('libzip', version: '>=1.7', include_type: 'system'),
  dependency('libutf8proc', include_type: 'system'),
  nlohmann_json,
  dependency('zlib', include_type: 'system'),
]

# Elsewhere iconv is a part of the C library.
iconv = cpp.find_library('iconv', required: false)
if iconv.found()
  private_dependencies += iconv
endif

sources += files(
  'archive.cpp',
  'arrays.cpp',
  'atomic_file.cpp',
  'benchmark_results.cpp',
  'columns.cpp',
  'compression.cpp',
  'detect.cpp',
  'dtype.cpp',
  'idx.cpp',
  'json.cpp',
  'layout.cpp',
  'model/format.cpp',
  'model/read.cpp',
  'model/value.cpp',
  'model/write.cpp',
  'neurons.cpp',
  'npy.cpp',
  'npz.cpp',
  'read_error.cpp',
  'safetensors.cpp',
  'source.cpp',
  'text/comments.cpp',
  'text/encoding.cpp',
  'text/labels.cpp',
  'text/lines.cpp',
  'text/numbers.cpp',
  'text/rows.cpp',
  'text/sample.cpp',
  'text/structure.cpp',
  'text/table.cpp',
  'weights/entry.cpp',
  'weights/keras.cpp',
  'weights/load.cpp',
  'weights/owner.cpp',
  'weights/plan.cpp',
  'weights/pytorch.cpp',
  'weights/save.cpp',
)
