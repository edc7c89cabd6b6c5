neuron_tests = files('network_test.cpp', 'property_test.cpp', 'train_test.cpp')
if with_formats
  neuron_tests += files('files_test.cpp')
endif
suites += {'neurons': {'sources': neuron_tests}}
