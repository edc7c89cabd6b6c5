#pragma once

#include <cstdint>
#include <vector>

#include "tickgraph/core/shape.hpp"

namespace tickgraph::detail {

/// A yes or a no for each input of a module, in a form that a setting can hold.
using Flags = std::vector<std::uint8_t>;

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

// An *outline* stands for an array of which only the shape matters. It has that shape with a last
// axis of size 0, and so no values.

inline Shape outline_shape(const Shape& shape) { return with_axis(shape, shape.rank(), 0); }
inline Shape outlined_shape(const Shape& outline) {
  return without_axis(outline, outline.rank() - 1);
}

}  // namespace tickgraph::detail
