#include "harness/gradients.hpp"
#include "harness/tickgraph_side.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/transform/derivatives.hpp"

namespace nn = tickgraph::nn;

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const tg::Graph<double> g;
  const auto x = g.input("x", {tg::any, 2});
  const auto source = g.input("source", {tg::any, 1});
  auto h = x;
  for (int layer = 0; layer < 3; ++layer) h = nn::Linear<double>(32, {.activation = "tanh"})(h);
  const auto loss = nn::mse(tg::laplacian(nn::Linear<double>(1)(h), x), source);
  x.set(side.array<double>("x").values);
  source.set(side.array<double>("source").values);
  const tg::Samples<double> samples{{"x", x.view()}, {"source", source.view()}};
  const tg::Objective f(g, loss, samples, {.chunk = side.setting("chunk")});
  harness::serve_gradients(side, f);
}
