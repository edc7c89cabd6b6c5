suites += {
  'curvature': {'sources': files('curvature_test.cpp', 'jacobian_test.cpp'), 'dependencies': module_table},
  'optim': {
    'sources': files('lbfgs_test.cpp', 'objective_test.cpp', 'rules_test.cpp', 'samples_test.cpp'),
  },
}

# The adapters, each against the real library.
foreach name, library : solvers
  if library.found()
    suites += {name: {'sources': files(name + '_test.cpp'), 'dependencies': library}}
  else
    test(name, find_program('sh'), args: ['-c', f'echo "@name@ is not installed"; exit 77'])
  endif
endforeach
