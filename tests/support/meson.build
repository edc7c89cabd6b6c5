cpp.has_header('doctest/doctest.h', required: true)

test_include = include_directories('..')

test_support = declare_dependency(
  link_whole: static_library(
    'test_support',
    'allocations.cpp',
    'main.cpp',
    include_directories: test_include,
    override_options: ['optimization=0'],
  ),
  compile_args: '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS',
  link_args: [
    # TSan's own operator new would clash with the one that counts. Clang leaves it out only for C.
    get_option('b_sanitize') == 'thread' ? ['--driver-mode=gcc', '-lstdc++', '-lm'] : [],
    meson.get_external_property('test_link_args', []),
  ],
  include_directories: [test_include, private_include],
  dependencies: tickgraph_dep,
)
