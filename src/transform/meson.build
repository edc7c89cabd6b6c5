sources += files(
  'check.cpp',
  'cut.cpp',
  'dot.cpp',
  'edit.cpp',
  'edit_plan.cpp',
  'expression.cpp',
  'nan_trap.cpp',
  'node.cpp',
  'observer.cpp',
  'profiler.cpp',
  'substitute.cpp',
  'summary.cpp',
)

subdir('compile')
subdir('derivative')
subdir('stream')
