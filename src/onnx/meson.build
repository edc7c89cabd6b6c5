with_onnx = cpp.has_header('protozero/pbf_reader.hpp', required: get_option('onnx'))
if not with_onnx and get_option('onnx').auto()
  warning(
    'ONNX is left out, so import_onnx and export_onnx will throw. It needs the headers of',
    'protozero: see docs/installing.md. -Donnx=disabled turns this warning off.',
  )
endif

onnx_sources = files(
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
  'follow_sizes.cpp',
  'formulas.cpp',
  'import.cpp',
  'layout.cpp',
  'lower.cpp',
  'measure.cpp',
  'operators/arithmetic.cpp',
  'operators/control.cpp',
  'operators/einsum.cpp',
  'operators/images.cpp',
  'operators/indexing.cpp',
  'operators/layers.cpp',
  'operators/learning.cpp',
  'operators/recurrent.cpp',
  'operators/resize.cpp',
  'operators/shapes.cpp',
  'parts.cpp',
  'prepare.cpp',
  'scan_maker.cpp',
  'scope.cpp',
  'sizes.cpp',
  'tensor.cpp',
  'time_axes.cpp',
)
parts += {'onnx': {'sources': with_onnx ? onnx_sources : files('absent.cpp'), 'cold': true}}
