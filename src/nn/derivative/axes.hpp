#pragma once

#include <cstdint>
#include <vector>

#include "core/axes.hpp"

namespace tickgraph::detail {

/// A yes or a no for each input of a module, in a form that a setting can hold.
using Flags = std::vector<std::uint8_t>;

// An *outline* stands for an array of which only the shape matters. It has that shape with a last
// axis of size 0, and so no values.

inline Shape outline_shape(const Shape& shape) { return with_axis(shape, shape.rank(), 0); }
inline Shape outlined_shape(const Shape& outline) {
  return without_axis(outline, outline.rank() - 1);
}

}  // namespace tickgraph::detail
