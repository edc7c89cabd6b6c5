#include "harness/tickgraph_side.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/conv.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/modules/pool.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/transform/compile.hpp"

namespace nn = tickgraph::nn;

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const tg::Graph g;
  const auto x = g.input("x", {tg::any, 28, 28, 1});
  auto h = x;
  for (const int index : {0, 1}) {
    const std::string number = std::to_string(index);
    h = nn::Conv2d(32 << index, 3, {.name = "conv" + number, .bias = false})(h);
    h = nn::MaxPool2d(2)(nn::relu(nn::BatchNorm({.name = "norm" + number})(h)));
  }
  h = nn::relu(nn::Linear(128, {.name = "layer0"})(nn::flatten(h)));
  h = nn::Linear(10, {.name = "layer1"})(h);
  for (const auto& [name, weight] : g.weights()) weight.set(side.array(name).values);

  const auto f = tg::compile(g, {x}, {h});
  const std::vector<float> image = side.array("x").values;
  std::vector<float> logits(10);
  const auto step = [&](std::size_t /*index*/) { f(image).write_to(logits); };
  step(0);
  side.result("logits", logits);
  side.serve(step);
}
