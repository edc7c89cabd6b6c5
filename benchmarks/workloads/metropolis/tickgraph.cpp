#include "harness/tickgraph_side.hpp"
#include "lattice.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/modules/take.hpp"
#include "tickgraph/nn/functions.hpp"

namespace nn = tickgraph::nn;

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const std::size_t length = side.setting("side");
  const std::size_t count = length * length;
  std::vector<double> neighbours;
  for (std::size_t site = 0; site < count; ++site) {
    for (const std::size_t near : lattice::around(site, length))
      neighbours.push_back(static_cast<double>(near));
  }
  const tg::Graph<double> g;
  const auto spins = g.input("spins", {count});
  auto h = nn::Take<double>()(spins, g.constant({neighbours, {count, 5}}));
  h = nn::Linear<double>(16, {.name = "layer0", .activation = "tanh"})(h);
  const auto energy = nn::sum(nn::Linear<double>(1, {.name = "layer1"})(h));
  side.load_parameters(g);
  spins.set(1);
  g.update();

  lattice::serve(side, [&](std::size_t site, bool keeps) {
    auto trial = g.trial();
    spins.set_rows(site, -spins.view()[site]);
    const double tried = energy.item();
    if (keeps) trial.keep();
    return tried;
  });
}
