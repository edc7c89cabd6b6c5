#pragma once

#include <vector>

#include "optim/coordinates.hpp"
#include "tickgraph/optim/objective.hpp"

namespace tickgraph::detail {

/// A lower and an upper bound for each entry of a point, or of the constraints.
struct Box {
  std::vector<double> lower;
  std::vector<double> upper;

  /// Whether every entry is finite, and at most `tolerance` outside its bounds.
  bool contains(const double* values, double tolerance = 0) const;
};

/// Throws if a bound matches nothing, or leaves an entry without a possible value.
template <class T>
Box make_box(const Engine<T>& engine, const Coordinates<T>& coordinates,
             const std::vector<Bound>& bounds);

/// The entries of one constrained Var of this size, whose bounds it adds to `box`.
std::vector<std::size_t> add_constraint(const Bound& bound, std::size_t size, Box& box);

}  // namespace tickgraph::detail
