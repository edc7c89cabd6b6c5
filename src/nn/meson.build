sources += files(
  'operators.cpp',
  'registry.cpp',
  'registry/attention.cpp',
  'registry/basic.cpp',
  'registry/elementwise.cpp',
  'registry/image.cpp',
  'registry/loss.cpp',
  'registry/normalization.cpp',
  'registry/recurrent.cpp',
  'sample.cpp',
  'sequential.cpp',
)
