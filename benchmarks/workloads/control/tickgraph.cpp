#include "control.hpp"
#include "harness/tickgraph_side.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/transform/compile.hpp"
#include "tickgraph/transform/derivatives.hpp"

namespace nn = tickgraph::nn;

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const tg::Graph<double> g;
  const auto x = g.input("x", {1, 6});
  const auto weights = g.input("weights", {1, 4});
  auto y = nn::Linear<double>(64, {.name = "layer0", .activation = "tanh"})(x);
  y = nn::Linear<double>(64, {.name = "layer1", .activation = "tanh"})(y);
  y = nn::Linear<double>(4, {.name = "layer2"})(y);
  side.load_parameters(g);

  const auto derivative = side.setting("order") == 1
                              ? tg::jacobian(y, x, {.batched = true})
                              : tg::hessian(nn::sum(y * weights, 1), x, {.batched = true});
  const auto f = tg::compile(g, {x, weights}, {derivative});
  control::serve(side, [&](const auto& point, const auto& own) { return f(point, own).view(0); });
}
