# This runs once for a derivative, so it is optimized for size, which also compiles sooner.
parts += static_library(
  'derivative',
  'derivative_rules.cpp',
  'derivatives.cpp',
  'directions.cpp',
  'elementwise_rules.cpp',
  'for_solvers.cpp',
  'formula.cpp',
  'layer_rules.cpp',
  'row_terms.cpp',
  'rules.cpp',
  'scan_rule.cpp',
  'session.cpp',
  'sweep.cpp',
  'transpose.cpp',
  include_directories: [public_include, private_include],
  override_options: [
    'cpp_std=c++20',
    'optimization=' + (get_option('optimization') == '0' ? '0' : 's'),
  ],
)
