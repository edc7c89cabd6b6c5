#include "tickgraph/modules/axes.hpp"

#include <algorithm>
#include <cmath>

namespace tickgraph::nn {

int Axes::whole(double axis) {
  if (std::abs(axis) <= Shape::max_rank && axis == std::trunc(axis)) return static_cast<int>(axis);
  throw Error("an axis must be a small whole number, got ", axis,
              "; to compare values with a number, use maximum or minimum");
}

bool Axes::has_first(std::size_t rank) const {
  return std::ranges::any_of(axes_, [&](int axis) { return is_first(axis, rank); });
}

Shape Axes::positions_in(const Shape& shape) const {
  Shape positions;
  for (const int axis : axes_) {
    const std::size_t position = shape.axis(axis);
    if (std::ranges::find(positions, position) != positions.end()) {
      throw Error("each axis may be given once, got ", tickgraph::to_string(to_setting()),
                  " for shape ", shape);
    }
    positions.push_back(position);
  }
  return positions;
}

}  // namespace tickgraph::nn
