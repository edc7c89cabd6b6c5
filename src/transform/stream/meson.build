# This runs once for a model, so it is optimized for size, which also compiles sooner.
parts += static_library(
  'stream',
  'streamer.cpp',
  include_directories: [public_include, private_include],
  override_options: [
    'cpp_std=c++20',
    'optimization=' + (get_option('optimization') == '0' ? '0' : 's'),
  ],
)
