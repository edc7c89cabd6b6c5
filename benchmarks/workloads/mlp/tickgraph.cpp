#include "tickgraph/tickgraph.hpp"

#include "harness/tickgraph_side.hpp"

namespace nn = tickgraph::nn;

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const tg::Graph g;
  auto h = g.input("x", {tg::any, 784});
  h = nn::Linear(256, {.name = "layer0", .activation = "relu"})(h);
  h = nn::Linear(128, {.name = "layer1", .activation = "relu"})(h);
  h = nn::Linear(10, {.name = "layer2"})(h);
  const auto loss = nn::cross_entropy(h, g.input("y", {tg::any}));
  side.load_parameters(g);

  tg::optim::Adam adam(g.flatten(), {.learning_rate = 1e-3});
  side.train(g, loss, adam);
}
