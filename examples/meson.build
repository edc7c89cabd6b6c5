# Each example is one file, NAME.cpp, and lists the libraries that only it needs.
examples = {
  'cnn': [],
}

foreach name, libraries : examples
  executable(name, name + '.cpp', dependencies: [tickgraph_dep, libraries])
endforeach
