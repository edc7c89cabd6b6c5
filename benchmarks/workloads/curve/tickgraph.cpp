#include "curve.hpp"
#include "harness/jacobians.hpp"
#include "harness/tickgraph_side.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/optim/objective.hpp"

int main(int argc, char** argv) {
  const harness::TickgraphSide side(argc, argv);
  const tg::Graph<double> g;
  const auto b = tg::nn::split(g.parameter("b", std::vector<double>(8, 1)), 8);
  const auto predicted = curve::model(b, g.constant(side.array<double>("x").values));
  const auto f = tg::Objective::least_squares(g, predicted - side.array<double>("y").values);
  harness::serve_jacobians(side, f.residual_count(),
                           [&](const double* point, auto& residuals, double* rows) {
                             f.residuals(point, residuals, rows);
                           });
}
