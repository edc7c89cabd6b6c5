#pragma once

#include <armadillo>
#include <cstddef>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "tickgraph/adapters/callback.hpp"

namespace tickgraph::adapters {

/// An objective as ensmallen's differentiable function and, if it has samples, as its separable
/// one.
///
/// A point is a matrix of any shape with `size()` entries. The separable form gives sums over
/// samples, as ensmallen expects: all together are `sample_count()` times a loss that is a mean.
/// Exceptions pass through.
class EnsmallenFunction {
 public:
  /// The seed fixes the orders that `Shuffle` gives.
  explicit EnsmallenFunction(const Objective& objective, Seed seed = 0)
      : objective_(objective), order_(objective.sample_count()), random_(seed) {
    std::iota(order_.begin(), order_.end(), std::size_t{0});
  }

  // NOLINTBEGIN(readability-identifier-naming): ensmallen finds these by their names.
  double Evaluate(const arma::mat& point) { return objective_(entries(point)); }

  double EvaluateWithGradient(const arma::mat& point, arma::mat& gradient) {
    gradient.set_size(arma::size(point));
    return objective_(entries(point), gradient.memptr());
  }

  std::size_t NumFunctions() const {
    if (order_.empty()) throw Error("ensmallen: a separable function needs tg::Samples");
    return order_.size();
  }

  void Shuffle() {
    for (std::size_t i = order_.size(); i > 1; --i) {
      std::swap(order_[i - 1], order_[random_.below(i)]);
    }
  }

  double Evaluate(const arma::mat& point, std::size_t first, std::size_t count) {
    return objective_.batch(rows(first, count), entries(point)) * static_cast<double>(count);
  }

  double EvaluateWithGradient(const arma::mat& point, std::size_t first, arma::mat& gradient,
                              std::size_t count) {
    gradient.set_size(arma::size(point));
    const double mean = objective_.batch(rows(first, count), entries(point), gradient.memptr());
    gradient *= static_cast<double>(count);
    return mean * static_cast<double>(count);
  }
  // NOLINTEND(readability-identifier-naming)

 private:
  const double* entries(const arma::mat& point) const {
    if (point.n_elem != objective_.size()) {
      throw Error("ensmallen: a point has ", objective_.size(), " entries, got ", point.n_elem);
    }
    return point.memptr();
  }

  std::span<const std::size_t> rows(std::size_t first, std::size_t count) const {
    if (first > NumFunctions() || count > NumFunctions() - first) {
      throw Error("ensmallen: there are ", order_.size(), " samples, got ", count, " from ", first);
    }
    return {order_.data() + first, count};
  }

  Objective objective_;
  std::vector<std::size_t> order_;
  Random random_;
};

/// Runs one of ensmallen's optimizers, with its callbacks, from the model's point.
///
///     ens::L_BFGS solver;
///     double value = tg::adapters::minimize(solver, f);
///
/// The model is left at the optimizer's last point, or at the best if that one's value is not
/// finite, and the objective's value there is returned. Throws if the objective has bounds or
/// constraints.
template <class Solver, class... Callbacks>
  requires requires(Solver& solver, EnsmallenFunction& function, arma::mat& point) {
    solver.Optimize(function, point);
  }
double minimize(Solver&& solver, const Objective& objective, Callbacks&&... callbacks) {
  if (objective.bounded()) throw Error("minimize: ensmallen's optimizers cannot keep to bounds");
  detail::refuse_constraints(objective, "ensmallen's optimizers");
  EnsmallenFunction function(objective);
  arma::mat point(objective.point());
  detail::restore_best_on_error(objective, [&] { solver.Optimize(function, point, callbacks...); });
  return detail::adopt_answer(objective, {point.memptr(), point.n_elem}, true);
}

}  // namespace tickgraph::adapters
