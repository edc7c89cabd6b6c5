#include "tickgraph/modules/axes.hpp"

#include <algorithm>

namespace tickgraph::nn {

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
