#include "harness/tickgraph_side.hpp"
#include "tickgraph/formats/onnx.hpp"
#include "tickgraph/transform/compile.hpp"

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const auto g = tg::import_onnx(side.file("model.onnx"));
  const auto f = tg::compile(g, g.inputs, g.outputs);
  const std::vector<float> image = side.array("x").values;
  std::vector<float> logits(1000);
  const auto step = [&](std::size_t /*index*/) { f(image).write_to(logits); };
  step(0);
  side.result("logits", logits);
  side.serve(step);
}
