sources += files('compile.cpp', 'print.cpp', 'program.cpp', 'seen_shapes.cpp')
