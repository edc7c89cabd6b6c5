sources += files(
  'activation.cpp',
  'batch_norm.cpp',
  'dropout.cpp',
  'gaussian_noise.cpp',
  'linear.cpp',
)
