suites += {
  'train': {'sources': files('data_test.cpp', 'resume_test.cpp', 'trainer_test.cpp')},
}
