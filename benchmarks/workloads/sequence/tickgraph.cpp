#include "harness/tickgraph_side.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/scan.hpp"
#include "tickgraph/optim/rules.hpp"

namespace nn = tickgraph::nn;

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const tg::Graph g;
  const auto u = g.child().input("u", {tg::any, 16});
  const auto out = nn::Linear(1, {.name = "layer0"})(nn::LSTM(64, {.name = "lstm"})(u));
  const auto predicted = nn::Scan(u, out)(g.input("x", {tg::any, 100, 16}));
  const auto loss = nn::mse(predicted, g.input("y", {tg::any, 100, 1}));
  side.load_parameters(g);

  tg::optim::Adam adam(g.flatten(), {.learning_rate = 1e-3});
  side.train(g, loss, adam);
}
