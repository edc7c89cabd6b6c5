#pragma once

#include <cstddef>
#include <deque>
#include <vector>

namespace tickgraph::detail {

/// L-BFGS's estimate of the inverse Hessian, from the last few steps and their changes of gradient.
class Curvature {
 public:
  explicit Curvature(std::size_t capacity) : capacity_(capacity) {}

  bool empty() const { return pairs_.empty(); }
  void clear() { pairs_.clear(); }

  /// Ignores a step along which the slope did not rise, since it would spoil the estimate.
  void add(const std::vector<double>& step, const std::vector<double>& change);

  /// Multiplies a vector by the estimate.
  void apply(std::vector<double>& vector);

 private:
  struct Pair {
    std::vector<double> step;
    std::vector<double> change;
    double product = 0;      ///< Of the two.
    double coefficient = 0;  ///< Passes from the first loop of `apply` to the second.
  };

  std::size_t capacity_;
  std::deque<Pair> pairs_;  ///< Newest first.
  double scale_ = 1;        ///< The estimate before any pair is this times the identity.
};

}  // namespace tickgraph::detail
