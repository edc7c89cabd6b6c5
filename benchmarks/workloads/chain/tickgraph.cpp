#include "tickgraph/tickgraph.hpp"

#include "harness/tickgraph_side.hpp"

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const auto input = side.array("x").values;
  const tg::Graph g;
  const auto x = g.input("x", {input.size()});
  auto y = x;
  for (std::size_t node = 0; node < side.setting("nodes"); ++node) y = tg::nn::tanh(y);

  x.set(input);
  side.result("y", y.view());
  side.serve([&](std::size_t /*index*/) {
    x.set(input);
    g.update(y);
  });
}
