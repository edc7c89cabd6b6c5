# Each layer adds {'name': {'sources': files(...)}}, optionally with 'dependencies', 'cpp_args'
# and 'optimization'. A suite becomes the program test_<name>.
suites = {}

# These take minutes under the sanitizers.
long_tests = get_option('long_tests')

add_languages('c', native: false)

subdir('support')
subdir('core')
subdir('modules')
subdir('graph')
subdir('nn')
subdir('transform')
subdir('optim')
subdir('neurons')
subdir('stress')
subdir('scripts')
if long_tests
  subdir('kernels')
  subdir('bench')
endif
if long_tests and not meson.is_cross_build()
  subdir('install')
endif
if with_formats
  subdir('formats')
  subdir('fuzz')
  subdir('released')
endif
if with_formats and with_onnx
  subdir('c')
endif
if with_train
  subdir('train')
  subdir('docs')
endif
if with_cli
  subdir('cli')
endif

foreach name, suite : suites
  program = executable(
    'test_' + name,
    suite['sources'],
    cpp_args: suite.get('cpp_args', []),
    dependencies: [test_support, suite.get('dependencies', [])],
    # The library is optimized; optimizing the tests too would only double their build time.
    override_options: ['optimization=' + suite.get('optimization', '0')],
  )
  # Tests name their fixtures from the top of the source tree.
  test(
    name,
    program,
    args: long_tests ? [] : '--test-case-exclude=*million*',
    workdir: meson.project_source_root(),
    timeout: 1800,
  )
endforeach
