# scripts/fuzz.py builds and runs these. They are listed so that the lint knows their flags.
foreach name : [
  'array_fuzzer',
  'entry',
  'model_fuzzer',
  'neurons_fuzzer',
  'npz_fuzzer',
  'onnx_fuzzer',
  'safetensors_fuzzer',
  'text_fuzzer',
]
  static_library(
    name,
    name + '.cpp',
    include_directories: [test_include, private_include],
    dependencies: tickgraph_dep,
    build_by_default: false,
  )
endforeach
