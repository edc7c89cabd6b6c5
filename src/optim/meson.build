sources += files('optimizer.cpp', 'pattern.cpp', 'rules.cpp', 'schedule.cpp', 'stepper.cpp')
