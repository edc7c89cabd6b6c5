#include "tickgraph/tickgraph.hpp"

#include "harness/tickgraph_side.hpp"

namespace nn = tickgraph::nn;

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const tg::Graph g;
  auto h = g.input("x", {tg::any, 28, 28, 1});
  h = nn::Conv2d(32, 3, {.name = "conv0", .bias = false})(h);
  h = nn::MaxPool2d(2)(nn::BatchNorm({.name = "norm0", .activation = "relu"})(h));
  h = nn::Conv2d(64, 3, {.name = "conv1", .bias = false})(h);
  h = nn::MaxPool2d(2)(nn::BatchNorm({.name = "norm1", .activation = "relu"})(h));
  h = nn::Linear(128, {.name = "layer0", .activation = "relu"})(nn::Flatten()(h));
  h = nn::Linear(10, {.name = "layer1"})(h);
  const auto loss = nn::cross_entropy(h, g.input("y", {tg::any}));
  side.load_parameters(g);
  g.set_training(true);

  tg::optim::Adam adam(g.flatten(), {.learning_rate = 1e-3});
  side.train(g, loss, adam);
}
