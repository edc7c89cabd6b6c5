kernel_sources += files(
  'blocks.cpp',
  'channelwise.cpp',
  'convolution.cpp',
  'correlation.cpp',
  'depthwise.cpp',
  'direct.cpp',
  'gathered.cpp',
  'patch.cpp',
  'winograd.cpp',
  'winograd_transforms.cpp',
)
