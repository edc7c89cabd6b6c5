#include "tickgraph/tickgraph.hpp"

#include "harness/tickgraph_side.hpp"

namespace nn = tickgraph::nn;

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const tg::Graph g;
  auto h = g.input("x", {tg::any, 4});
  h = nn::Linear(32, {.name = "layer0", .activation = "tanh"})(h);
  h = nn::Linear(32, {.name = "layer1", .activation = "tanh"})(h);
  h = nn::Linear(1, {.name = "layer2"})(h);
  const auto loss = nn::mse(h, g.input("y", {tg::any, 1}));
  side.load_parameters(g);

  tg::optim::Adam adam(g.flatten(), {.learning_rate = 1e-3});
  side.train(g, loss, adam);
}
