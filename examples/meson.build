# Each example is one file, NAME.cpp, and lists the libraries that only it needs.
examples = {}
if with_formats
  examples += {
    'cnn': [],
    'mlp': [],
  }
endif

foreach name, libraries : examples
  executable(name, name + '.cpp', dependencies: [tickgraph_dep, libraries])
endforeach
