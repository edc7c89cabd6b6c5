sources += files(
  'body.cpp',
  'operators.cpp',
  'recurrent.cpp',
  'registry.cpp',
  'registry/access.cpp',
  'registry/attention.cpp',
  'registry/basic.cpp',
  'registry/elementwise.cpp',
  'registry/image.cpp',
  'registry/loss.cpp',
  'registry/normalization.cpp',
  'registry/recurrent.cpp',
  'sample.cpp',
  'scan.cpp',
  'scan/plan.cpp',
  'scan/run.cpp',
  'sequential.cpp',
  'stream/taps.cpp',
  'subgraph.cpp',
)

subdir('derivative')
subdir('schedule')
