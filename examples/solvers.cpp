// Fits one model with tied weights by four solvers, which all reach the same minimum.
//
// The model is a linear autoencoder, x -> (x . w) w. Its best w is the data's principal axis, which
// is known here, because the data is made from it.

#include <cmath>
#include <cstdio>
#include <numbers>
#include <vector>

#include "tickgraph/adapters/ceres.hpp"
#include "tickgraph/adapters/nlopt.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/optim/lbfgs.hpp"

namespace tg = tickgraph;
namespace nn = tickgraph::nn;

int main() {
  // An ellipse with half axes 2 and 0.5, the long one along (0.6, 0.8).
  constexpr std::size_t count = 32;
  std::vector<double> points;
  for (std::size_t i = 0; i < count; ++i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / count;
    const double along = 2 * std::cos(angle);
    const double across = 0.5 * std::sin(angle);
    points.insert(points.end(), {0.6 * along - 0.8 * across, 0.8 * along + 0.6 * across});
  }

  const tg::Graph<double> g;
  const auto x = g.constant({points, {count, 2}});
  const nn::Linear<double> encoder(1, {.name = "encoder", .bias = false});
  const auto code = encoder(x);
  const auto decoded = code * nn::transpose(g.parameter(encoder.weight()));
  const auto f = tg::Objective::least_squares(g, decoded - x);

  const std::vector<double> start = {1.5, -0.25};
  bool all_agree = true;
  const auto report = [&](const char* solver, double value) {
    const std::vector<double> w = f.point();
    std::printf("%-26s loss %.10f at w = (%.6f, %.6f)\n", solver, value, w[0], w[1]);
    all_agree = all_agree && std::hypot(std::abs(w[0]) - 0.6, std::abs(w[1]) - 0.8) < 1e-6;
    f.assign(start);
  };
  f.assign(start);

  report("L-BFGS", tg::optim::lbfgs(f).value);

  nlopt::opt slsqp(nlopt::LD_SLSQP, f.size());
  slsqp.set_xtol_rel(1e-10);
  report("NLopt, SLSQP", tg::adapters::minimize(slsqp, f).value);

  ceres::GradientProblemSolver::Options line_search;
  line_search.logging_type = ceres::SILENT;
  line_search.function_tolerance = 1e-15;
  report("Ceres, line search", tg::adapters::minimize(line_search, f).final_cost);

  ceres::Solver::Options trust_region;
  trust_region.logging_type = ceres::SILENT;
  trust_region.function_tolerance = 1e-15;
  trust_region.linear_solver_type = ceres::DENSE_QR;
  report("Ceres, Levenberg-Marquardt", tg::adapters::minimize(trust_region, f).final_cost);

  std::printf("The exact minimum is 2, at w = (0.6, 0.8) or its negative.\n");
  return all_agree ? 0 : 1;
}
