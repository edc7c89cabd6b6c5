with_onnx = cpp.has_header('protozero/pbf_reader.hpp', required: get_option('onnx'))
if not with_onnx
  sources += files('absent.cpp')
  subdir_done()
endif

# This runs once for a model, so it is optimized for size, which also compiles sooner.
parts += static_library(
  'onnx',
  'broadcast.cpp',
  'builder.cpp',
  'call.cpp',
  'decode.cpp',
  'export/arrays.cpp',
  'export/encode.cpp',
  'export/export.cpp',
  'export/images.cpp',
  'export/layers.cpp',
  'export/scan.cpp',
  'export/writer.cpp',
  'import.cpp',
  'layout.cpp',
  'lower.cpp',
  'operators/arithmetic.cpp',
  'operators/images.cpp',
  'operators/indexing.cpp',
  'operators/layers.cpp',
  'operators/recurrent.cpp',
  'operators/shapes.cpp',
  'parts.cpp',
  'simplify.cpp',
  'tensor.cpp',
  include_directories: [public_include, private_include],
  override_options: ['cpp_std=c++20', 'optimization=' + (get_option('debug') ? '0' : 's')],
)
