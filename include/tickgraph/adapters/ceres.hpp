#pragma once

#include <ceres/cost_function.h>
#include <ceres/first_order_function.h>
#include <ceres/gradient_problem.h>
#include <ceres/gradient_problem_solver.h>
#include <ceres/manifold.h>
#include <ceres/problem.h>
#include <ceres/solver.h>

#include <Eigen/QR>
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
/// an Error if the objective has bounds or constraints.
inline ceres::GradientProblemSolver::Summary minimize(
    const ceres::GradientProblemSolver::Options& options, const Objective& objective) {
  if (objective.bounded()) throw Error("minimize: Ceres's GradientProblem cannot keep to bounds");
  detail::refuse_constraints(objective, "Ceres");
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
  detail::refuse_constraints(objective, "Ceres");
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

/// The covariance of a least-squares fit's parameters at the model's point, `size()` by `size()`:
/// the inverse of J^T J, times the variance that the residuals show. The roots of its diagonal are
/// the standard deviations. An entry whose two limits are equal has zeros, and other bounds are
/// ignored. Throws unless the residuals determine every other entry, and outnumber them.
template <std::same_as<Objective> Fit>  // A template, so that only its callers compile the QR.
std::vector<double> covariance(const Fit& objective) {
  using Number = std::conditional_t<std::is_void_v<Fit>, void, double>;
  using Matrix = Eigen::Matrix<Number, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const auto size = static_cast<Eigen::Index>(objective.size());
  std::vector<double> residuals(objective.residual_count());
  Matrix jacobian(residuals.size(), size);
  const double value = objective.residuals(objective.point().data(), residuals, jacobian.data());
  std::vector<Eigen::Index> free;
  for (Eigen::Index i = 0; i < size; ++i) {
    if (objective.lower_bounds()[i] != objective.upper_bounds()[i]) free.push_back(i);
  }
  const auto count = std::ssize(free);
  if (std::ssize(residuals) <= count || !std::isfinite(value) || !jacobian.allFinite()) {
    throw Error("covariance: it needs more than ", count, " finite residuals and derivatives, got ",
                residuals.size(), " residuals with the value ", value);
  }
  std::vector<double> result(objective.size() * objective.size());
  if (count == 0) return result;
  // Parameters differ in size by many orders, which must not pass for a lack of rank.
  Matrix scaled(jacobian.rows(), count);
  std::vector<double> lengths;
  for (Eigen::Index i = 0; i < count; ++i) {
    lengths.push_back(
        std::max(jacobian.col(free[i]).stableNorm(), std::numeric_limits<double>::min()));
    scaled.col(i) = jacobian.col(free[i]) / lengths.back();
  }
  Eigen::ColPivHouseholderQR<Matrix> qr(scaled);
  qr.setThreshold(16 * objective.epsilon());
  if (qr.rank() < count) {
    throw Error("covariance: the residuals determine only ", qr.rank(), " of ", count,
                " parameters; freeze those that repeat others or have no effect");
  }
  const Matrix root =
      qr.colsPermutation() *
      Matrix(qr.matrixR().topRows(count).template triangularView<Eigen::Upper>().solve(
          Matrix::Identity(count, count)));
  const double variance = 2 * value / static_cast<double>(std::ssize(residuals) - count);
  for (Eigen::Index i = 0; i < count; ++i) {
    for (Eigen::Index j = 0; j < count; ++j)
      result[free[i] * size + free[j]] =
          variance * root.row(i).dot(root.row(j)) / (lengths[i] * lengths[j]);
  }
  return result;
}

}  // namespace tickgraph::adapters
