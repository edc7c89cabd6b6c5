suites += {'stress': {'sources': files('limits_test.cpp', 'mixtures_test.cpp', 'shortage_test.cpp')}}
