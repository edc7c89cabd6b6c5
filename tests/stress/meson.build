suites += {'stress': {'sources': files('limits_test.cpp', 'shortage_test.cpp')}}
