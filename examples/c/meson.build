# The C interface from three languages. Each example checks what it finds, so each is a test.
add_languages('c', native: false)

models = custom_target(
  command: [
    executable(
      'write_models',
      'write_models.cpp',
      dependencies: tickgraph_dep,
      override_options: ['optimization=0'],
    ),
    '@OUTDIR@',
  ],
  output: ['effect_bytes.h', 'orbit.safetensors', 'decay.safetensors', 'effect.safetensors'],
)

effect = executable(
  'effect',
  'effect.c',
  models[0],
  dependencies: [tickgraph_c_dep, cpp.find_library('m', required: false)],
  override_options: ['c_std=c99', 'unity=off'],
)
test('example_c', effect)

# Neither of the others is built by the compiler whose sanitizers the library would need.
if meson.is_cross_build() or get_option('b_sanitize') != 'none'
  subdir_done()
endif

skip = ['-c', 'echo "$0 is not installed"; exit 77']
if add_languages('fortran', native: false, required: false)
  orbit = executable(
    'orbit',
    'orbit.f90',
    link_with: tickgraph_c,
    link_language: 'fortran',
    override_options: ['unity=off'],
  )
  test('example_fortran', orbit, args: models[1])
else
  test('example_fortran', find_program('sh'), args: [skip, 'gfortran'])
endif

# Debian's SciPy belongs to Debian's Python, which may not come first on the path.
foreach name : ['python3', '/usr/bin/python3']
  python = import('python').find_installation(name, modules: 'scipy', required: false)
  if python.found()
    test('example_python', python, args: [files('fit.py'), tickgraph_c, models[2]], timeout: 120)
    subdir_done()
  endif
endforeach
test('example_python', find_program('sh'), args: [skip, 'SciPy'])
