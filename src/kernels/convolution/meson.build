kernel_sources += files(
  'blocks.cpp',
  'convolution.cpp',
  'correlation.cpp',
  'depthwise.cpp',
  'direct.cpp',
  'gathered.cpp',
  'patch.cpp',
  'winograd.cpp',
  'winograd_transforms.cpp',
)
