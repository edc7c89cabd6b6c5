cpp.has_header('doctest/doctest.h', required: true)

test_include = include_directories('..')

# Its own operator new would clash with the one that counts. Clang leaves that out only for C.
has_clangs_tsan = get_option('b_sanitize') == 'thread' and cpp.get_id() == 'clang'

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
    has_clangs_tsan ? ['--driver-mode=gcc', '-lstdc++', '-lm'] : [],
    meson.get_external_property('test_link_args', []),
  ],
  include_directories: [test_include, private_include],
  dependencies: tickgraph_dep,
)
