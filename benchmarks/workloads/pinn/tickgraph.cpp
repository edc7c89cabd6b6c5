#include <vector>

#include "harness/tickgraph_side.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/optim/objective.hpp"
#include "tickgraph/transform/derivatives.hpp"

namespace nn = tickgraph::nn;

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const tg::Graph<double> g;
  const auto x = g.input("x", {tg::any, 2});
  const auto source = g.input("source", {tg::any, 1});
  auto h = x;
  for (int layer = 0; layer < 3; ++layer) h = nn::Linear<double>(32, {.activation = "tanh"})(h);
  const tg::Objective f(g, nn::mse(tg::laplacian(nn::Linear<double>(1)(h), x), source));
  x.set(side.array<double>("x").values);
  source.set(side.array<double>("source").values);

  const auto points = side.array<double>("points").rows();
  std::vector<double> gradient(f.size());
  const auto evaluate = [&](std::size_t index) {
    return f(points[index % points.size()].values.data(), gradient.data());
  };

  std::vector<double> values;
  std::vector<double> gradients;
  for (std::size_t index = 0; index < points.size(); ++index) {
    values.push_back(evaluate(index));
    gradients.insert(gradients.end(), gradient.begin(), gradient.end());
  }
  side.result("values", values);
  side.result("gradients", gradients);
  side.serve(evaluate);
}
