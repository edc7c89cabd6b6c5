#pragma once

#include <ceres/cost_function.h>
#include <ceres/first_order_function.h>
#include <ceres/gradient_problem.h>
#include <ceres/gradient_problem_solver.h>
#include <ceres/manifold.h>
#include <ceres/problem.h>
#include <ceres/solver.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "tickgraph/adapters/callback.hpp"

namespace tickgraph::detail {

inline bool all_finite(const double* values, std::size_t count) {
  return values == nullptr ||
         std::all_of(values, values + count, [](double value) { return std::isfinite(value); });
}

inline int ceres_count(std::size_t count) {
  constexpr int most = std::numeric_limits<int>::max();
  if (count == 0 || count > most) {
    throw Error("Ceres takes 1 to ", most, " parameters, residuals or derivatives, got ", count);
  }
  return static_cast<int>(count);
}

/// Up to Ceres 2.2 a `GradientProblem` takes a plain pointer, and after it a `unique_ptr`.
template <class Problem>
Problem ceres_problem(std::unique_ptr<ceres::FirstOrderFunction> function) {
  if constexpr (std::is_constructible_v<Problem, decltype(function)>) {
    return Problem(std::move(function));
  } else {
    return Problem(function.release());
  }
}

}  // namespace tickgraph::detail

// Ceres hears of a value or derivative that is not finite as a failed evaluation, and backs off.
// It expects no exceptions: one fails every evaluation from then on, and waits for `rethrow`.
namespace tickgraph::adapters {

/// An objective for a `ceres::GradientProblem`, which has no bounds.
class CeresFunction final : public ceres::FirstOrderFunction {
 public:
  explicit CeresFunction(const Objective& objective)
      : callback_(objective), size_(detail::ceres_count(objective.size())) {}

  bool Evaluate(const double* point, double* cost, double* gradient) const override {
    *cost = Callback::function(size_, point, gradient, &callback_);
    return std::isfinite(*cost) && detail::all_finite(gradient, size_);
  }
  int NumParameters() const override { return size_; }

  void rethrow() const { callback_.rethrow(); }

 private:
  mutable Callback callback_;
  int size_;
};

/// An `Objective::least_squares` for a `ceres::Problem`, with the point as its one parameter block.
/// Ceres may evaluate residual blocks on several threads, so give each a graph of its own.
class CeresCost final : public ceres::CostFunction {
 public:
  explicit CeresCost(const Objective& objective) : callback_(objective) {
    set_num_residuals(detail::ceres_count(objective.residual_count()));
    mutable_parameter_block_sizes()->push_back(detail::ceres_count(objective.size()));
    detail::ceres_count(num_residuals() * objective.size());
  }

  bool Evaluate(const double* const* blocks, double* residuals, double** jacobians) const override {
    const std::size_t count = num_residuals();
    double* jacobian = jacobians == nullptr ? nullptr : jacobians[0];
    const double cost = callback_.guard([&](const Objective& objective) {
      return objective.residuals(blocks[0], {residuals, count}, jacobian);
    });
    return std::isfinite(cost) && detail::all_finite(jacobian, count * parameter_block_sizes()[0]);
  }

  void rethrow() const { callback_.rethrow(); }

 private:
  mutable Callback callback_;
};

/// Runs Ceres's line search from the model's point. The model is left at the answer, or after a
/// failure at the best point, and `final_cost` is the value there. Throws what the model threw, or
/// an Error if the objective has bounds.
inline ceres::GradientProblemSolver::Summary minimize(
    const ceres::GradientProblemSolver::Options& options, const Objective& objective) {
  if (objective.bounded()) throw Error("minimize: Ceres's GradientProblem cannot keep to bounds");
  auto owned = std::make_unique<CeresFunction>(objective);
  const CeresFunction& function = *owned;
  const auto problem = detail::ceres_problem<ceres::GradientProblem>(std::move(owned));
  std::vector<double> point = objective.point();
  ceres::GradientProblemSolver::Summary summary;
  ceres::Solve(options, problem, point.data(), &summary);
  detail::restore_best_on_error(objective, [&] { function.rethrow(); });
  summary.final_cost = detail::adopt_answer(objective, point, summary.IsSolutionUsable());
  return summary;
}

/// The same for an `Objective::least_squares` and its bounds, by Levenberg-Marquardt unless the
/// options say otherwise. The Jacobian is dense, which suits `ceres::DENSE_QR`. An entry whose
/// two limits are equal is held there.
inline ceres::Solver::Summary minimize(const ceres::Solver::Options& options,
                                       const Objective& objective) {
  CeresCost cost(objective);
  std::vector<double> point = objective.feasible_point();
  ceres::Problem::Options borrowing;
  borrowing.cost_function_ownership = ceres::DO_NOT_TAKE_OWNERSHIP;
  ceres::Problem problem(borrowing);
  problem.AddResidualBlock(&cost, nullptr, point.data());
  const int size = cost.parameter_block_sizes()[0];
  std::vector<int> held;  // Ceres refuses a bound that leaves no room.
  for (int i = 0; i < size; ++i) {
    const double lower = objective.lower_bounds()[i];
    const double upper = objective.upper_bounds()[i];
    if (lower == upper) {
      held.push_back(i);
      continue;
    }
    if (std::isfinite(lower)) problem.SetParameterLowerBound(point.data(), i, lower);
    if (std::isfinite(upper)) problem.SetParameterUpperBound(point.data(), i, upper);
  }
  if (std::ssize(held) == size) {
    problem.SetParameterBlockConstant(point.data());
  } else if (!held.empty()) {
    problem.SetManifold(point.data(),
                        std::make_unique<ceres::SubsetManifold>(size, held).release());
  }
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);
  detail::restore_best_on_error(objective, [&] { cost.rethrow(); });
  summary.final_cost = detail::adopt_answer(objective, point, summary.IsSolutionUsable());
  return summary;
}

}  // namespace tickgraph::adapters
