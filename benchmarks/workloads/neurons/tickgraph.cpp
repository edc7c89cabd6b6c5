#include "harness/tickgraph_side.hpp"
#include "tickgraph/neurons/network.hpp"

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const tg::neurons::Network net;
  for (const double bias : side.array<double>("biases").values) net.add_neuron({.bias = bias});
  const auto units = net.units();
  const auto parents = side.array<double>("parents").rows();
  const auto weights = side.array<double>("weights").rows();
  for (std::size_t i = 0; i < units.size(); ++i) {
    std::vector<tg::neurons::Unit> own;
    for (const double parent : parents[i].values)
      own.push_back(units[static_cast<std::size_t>(parent)]);
    units[i].connect(own, weights[i].values);
  }

  net.run_values(2);
  side.result("values after 3 ticks", net.run_values(1, units));
  side.serve([&](std::size_t /*index*/) { net.tick(); });
}
