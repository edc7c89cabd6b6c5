// The ONNX reader and all of an import, over whole sequences and streaming. What imports is
// exported, and run if it is small.
// Seeds: tests/formats/fixtures/onnx/*.onnx tests/formats/fixtures/onnx/kinds/*.onnx
// Sources: src/onnx/[b-z]*.cpp src/onnx/*/*.cpp
// Links: build/libtickgraph.a -lhwy -lopenblas -lgomp

#include <algorithm>

#include "fuzz/support.hpp"
#include "onnx/convert.hpp"
#include "tickgraph/transform/node.hpp"

namespace {

using namespace tickgraph;

/// A free size might become large anywhere, so only graphs without any are run.
bool is_small(const Graph<>& graph) {
  for (const Node<>& node : nodes(graph)) {
    for (const Var<>& output : node.outputs()) {
      const auto is_long = [](std::size_t size) { return size > 64; };
      if (output.shape().size() > 4096 || std::ranges::any_of(output.shape(), is_long))
        return false;
    }
  }
  return true;
}

}  // namespace

void fuzz(std::string_view bytes) {
  OnnxOptions options{.streaming = bytes.size() % 4 == 0, .limits = fuzzing::limits};
  for (const char* symbol : {"batch", "time"}) {
    if (bytes.size() % 3 != 0 && bytes.find(symbol) != bytes.npos) options.sizes[symbol] = 2;
  }
  const OnnxGraph graph = formats::onnx::graph_of<float>(bytes, options);
  if (is_small(graph)) {
    for (const Var<>& input : graph.inputs) input.set(1);
    graph.update();
    graph.tick();
  }
  formats::onnx::file_of(graph, graph.inputs, graph.outputs);
}
