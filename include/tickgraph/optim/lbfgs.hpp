#pragma once

#include <cstddef>
#include <functional>
#include <iosfwd>
#include <string>

#include "tickgraph/optim/objective.hpp"

namespace tickgraph::optim {

enum class LBFGSStatus {
  running,         ///< Only `on_iteration` sees this.
  converged,       ///< The gradient is within its tolerance.
  small_decrease,  ///< An iteration lowered the value by less than its tolerance.
  no_progress,     ///< Nothing lower was found: rounding, a kink, or a wrong gradient.
  not_finite,      ///< The value or gradient is not finite at the start, or just downhill.
  iteration_limit,
  evaluation_limit,
  stopped,  ///< By `on_iteration`.
};

struct LBFGSResult {
  LBFGSStatus status = LBFGSStatus::running;
  double value = 0;
  double gradient = 0;  ///< The largest magnitude, among the entries that no bound holds back.
  std::size_t iterations = 0;
  std::size_t evaluations = 0;
};

struct LBFGSOptions {
  Size max_iterations = 1000;
  Size max_evaluations = any;
  double gradient_tolerance = 1e-8;
  double value_tolerance = 0;  ///< Relative to the value's magnitude.
  Size history = 10;           ///< How many steps it remembers, at two vectors each.

  /// Runs after each iteration, with the model at the new point. Returning false ends the run.
  std::function<bool(const LBFGSResult&)> on_iteration = {};
};

/// Minimizes from `objective.feasible_point()` by L-BFGS with a strong Wolfe line search.
///
/// It keeps to the bounds, and backs off from where the loss is not finite. Where values differ
/// only by rounding it goes by the gradient, so a `float` model's minimum is found to `float`
/// accuracy. The model is left at the lowest point of the run, up to that rounding, also when an
/// exception passes through; the result describes that point.
LBFGSResult lbfgs(const Objective& objective, const LBFGSOptions& options = {});

/// A phrase such as "reached the iteration limit".
std::string to_string(LBFGSStatus status);
std::ostream& operator<<(std::ostream& out, LBFGSStatus status);
std::ostream& operator<<(std::ostream& out, const LBFGSResult& result);

}  // namespace tickgraph::optim
