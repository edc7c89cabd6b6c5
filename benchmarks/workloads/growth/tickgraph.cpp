#include "tickgraph/tickgraph.hpp"

#include <malloc.h>

#include "harness/tickgraph_side.hpp"

namespace {

/// All that the allocator has handed out, with its own headers and padding.
double heap_bytes() {
  const auto heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

/// Builds, flattens and updates a chain with a Linear at every `spacing` nodes, calls
/// `inspect(end, flat)`, and destroys the chain.
template <class Inspect>
void live_once(std::size_t nodes, std::size_t spacing, const std::vector<float>& input,
               Inspect&& inspect) {
  const tg::Graph g;
  auto y = g.input("x", {input.size(), 1});
  y.set(input);
  for (std::size_t node = 0; node < nodes; ++node) {
    y = node % spacing == 0 ? tg::nn::Linear(1, {.weight_initializer = "ones"})(y)
                            : tg::nn::relu(y);
  }
  const auto flat = g.flatten();
  g.update(y);
  inspect(y, flat);
}

}  // namespace

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const std::size_t nodes = side.setting("nodes");
  const auto input = side.array("x").values;

  const auto weigh = [&](const std::string& figure, std::size_t spacing) {
    const double before = heap_bytes();
    live_once(nodes, spacing, input, [&](const tg::Var<>& y, const tg::Flat<>& flat) {
      const auto values = static_cast<double>(nodes * input.size() + 2 * flat.size());
      const double beyond = heap_bytes() - before - values * sizeof(float);
      side.figure(figure, beyond / static_cast<double>(nodes));
      side.result("y", y.view());
    });
  };
  weigh("bytes a ReLU", nodes);
  weigh("bytes a node", 10);
  side.serve([&](std::size_t /*index*/) { live_once(nodes, 10, input, [](auto&&...) {}); });
}
