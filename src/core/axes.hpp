#pragma once

#include "tickgraph/core/shape.hpp"

namespace tickgraph::detail {

/// `shape` with one more axis, at `position`.
inline Shape with_axis(const Shape& shape, std::size_t position, std::size_t size) {
  Shape longer = shape.axes(0, position);
  longer.push_back(size);
  for (std::size_t axis = position; axis < shape.rank(); ++axis) longer.push_back(shape[axis]);
  return longer;
}

/// Throws if there is no such axis.
inline Shape without_axis(const Shape& shape, std::size_t position) {
  Shape shorter = shape.axes(0, shape.axis(static_cast<std::ptrdiff_t>(position)));
  for (std::size_t axis = position + 1; axis < shape.rank(); ++axis) shorter.push_back(shape[axis]);
  return shorter;
}

}  // namespace tickgraph::detail
