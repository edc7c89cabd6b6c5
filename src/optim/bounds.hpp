#pragma once

#include <vector>

#include "tickgraph/optim/objective.hpp"

namespace tickgraph::detail {

/// A lower and an upper bound for each entry of a point.
struct Box {
  std::vector<double> lower;
  std::vector<double> upper;

  /// Whether every entry is finite and within its bounds.
  bool contains(const double* point) const;
};

/// Throws if a bound matches no parameter, or leaves one without a possible value.
template <class T>
Box make_box(const Graph<T>& graph, const std::vector<Objective::Entry>& layout,
             const std::vector<Bound>& bounds);

}  // namespace tickgraph::detail
