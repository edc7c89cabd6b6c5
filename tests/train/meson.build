suites += {
  'train': {'sources': files('data_test.cpp', 'resume_test.cpp', 'trainer_test.cpp')},
}

if with_mpi
  ranks_test = executable(
    'test_ranks',
    'ranks_test.cpp',
    dependencies: [test_support, tickgraph_mpi_dep],
    override_options: ['optimization=0'],
  )
  foreach count : ['2', '3']
    test(
      'ranks_' + count,
      find_program(meson.project_source_root() / 'scripts/local-ranks.sh'),
      args: [count, ranks_test, '--minimal'],
      is_parallel: false,
      timeout: 300,
    )
  endforeach
endif
