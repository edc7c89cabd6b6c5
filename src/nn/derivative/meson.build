sources += files('adjoint.cpp', 'catalogue.cpp', 'each.cpp', 'helpers.cpp', 'wrappers.cpp')
