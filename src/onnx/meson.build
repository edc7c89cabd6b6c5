with_onnx = cpp.has_header('protozero/pbf_reader.hpp', required: get_option('onnx'))
if not with_onnx
  sources += files('absent.cpp')
  subdir_done()
endif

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
  kwargs: library_options,
  override_options: for_size,
)
