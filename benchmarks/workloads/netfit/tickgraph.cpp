#include "harness/jacobians.hpp"
#include "harness/tickgraph_side.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/optim/objective.hpp"

namespace nn = tickgraph::nn;

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const tg::Graph<double> g;
  const auto x = g.input("x", {tg::any, 2});
  const auto y = g.input("y", {tg::any, 1});
  auto h = nn::Linear<double>(16, {.activation = "tanh"})(x);
  h = nn::Linear<double>(16, {.activation = "tanh"})(h);
  const auto f = tg::Objective::least_squares(g, nn::Linear<double>(1)(h) - y);
  x.set(side.array<double>("x").values);
  y.set(side.array<double>("y").values);
  harness::serve_jacobians(side, f.residual_count(),
                           [&](const double* point, auto& residuals, double* rows) {
                             f.residuals(point, residuals, rows);
                           });
}
