#pragma once

#include <array>
#include <cstddef>

#include "tickgraph/core/shape.hpp"

namespace tickgraph::kernels {

/// Positions in, or strides through, the two operands and the result of a broadcast.
struct Offsets {
  std::size_t a = 0;
  std::size_t b = 0;
  std::size_t y = 0;
};

/// A broadcast as nested loops, with neighbouring axes merged wherever they can be. The two
/// innermost loops form a plane, which is the unit of a kernel's work.
class BroadcastPlan {
 public:
  struct Loop {
    std::size_t size = 1;
    Offsets stride;  ///< zero where an operand repeats
  };

  BroadcastPlan(const Shape& a, const Shape& b);

  /// Its strides are 0 or 1.
  [[nodiscard]] const Loop& columns() const { return loops_[0]; }
  [[nodiscard]] const Loop& rows() const { return loops_[1]; }
  /// The innermost loop over the planes.
  [[nodiscard]] const Loop& stack() const { return loops_[2]; }
  [[nodiscard]] std::size_t planes() const { return planes_; }
  [[nodiscard]] Offsets plane(std::size_t index) const;

 private:
  std::array<Loop, Shape::max_rank> loops_;  // the innermost first
  std::size_t planes_ = 1;
};

}  // namespace tickgraph::kernels
