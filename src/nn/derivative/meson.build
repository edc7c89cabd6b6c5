sources += files('adjoint.cpp', 'catalogue.cpp', 'each.cpp', 'helpers.cpp', 'row_uses.cpp', 'wrappers.cpp')
