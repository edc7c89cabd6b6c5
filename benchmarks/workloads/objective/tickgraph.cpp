#include "harness/gradients.hpp"
#include "harness/tickgraph_side.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/nn/functions.hpp"

namespace nn = tickgraph::nn;

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const tg::Graph<double> g;
  const auto x = g.input("x", {tg::any, 4});
  const auto y = g.input("y", {tg::any, 1});
  auto h = nn::Linear<double>(32, {.activation = "tanh"})(x);
  h = nn::Linear<double>(32, {.activation = "tanh"})(h);
  const tg::Objective f(g, nn::mse(nn::Linear<double>(1)(h), y));
  x.set(side.array<double>("x").values);
  y.set(side.array<double>("y").values);
  harness::serve_gradients(side, f);
}
