#include "optim/curvature.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "kernels/reduce.hpp"

namespace tickgraph::detail {
namespace {

double inner(const std::vector<double>& a, const std::vector<double>& b) {
  return kernels::dot(a.data(), b.data(), a.size());
}

void add_multiple(double factor, const std::vector<double>& term, std::vector<double>& sum) {
  for (std::size_t i = 0; i < sum.size(); ++i) sum[i] += factor * term[i];
}

}  // namespace

void Curvature::add(const std::vector<double>& step, const std::vector<double>& change) {
  const double product = inner(step, change);
  const double squares = inner(change, change);
  const double lengths = std::sqrt(inner(step, step)) * std::sqrt(squares);
  if (!(product > std::numeric_limits<double>::epsilon() * lengths && squares > 0)) return;
  Pair pair;
  if (pairs_.size() == capacity_) {
    pair = std::move(pairs_.back());
    pairs_.pop_back();
  }
  pair.step = step;
  pair.change = change;
  pair.product = product;
  pairs_.push_front(std::move(pair));
  scale_ = product / squares;
}

void Curvature::apply(std::vector<double>& vector) {
  if (empty()) return;
  for (Pair& pair : pairs_) {
    pair.coefficient = inner(pair.step, vector) / pair.product;
    add_multiple(-pair.coefficient, pair.change, vector);
  }
  for (double& entry : vector) entry *= scale_;
  for (std::size_t i = pairs_.size(); i-- > 0;) {
    const auto& pair = pairs_[i];
    add_multiple(pair.coefficient - inner(pair.change, vector) / pair.product, pair.step, vector);
  }
}

}  // namespace tickgraph::detail
