sources += files('adjoint.cpp', 'catalogue.cpp', 'each.cpp', 'helpers.cpp', 'wrappers.cpp', 'row_uses.cpp')
