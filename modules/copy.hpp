#pragma once

// Moving values without arithmetic, for the modules that change shapes.

#include <algorithm>
#include <array>

#include "kernels/broadcast.hpp"
#include "tickgraph/core/context.hpp"

namespace tickgraph::detail {

/// Some of an array's elements: [i, j, ...] is at start + i strides[0] + j strides[1] + ...
struct Window {
  /// All of a row-major array.
  explicit Window(const Shape& whole);

  /// `count` positions along an axis, from `first` on and `step` apart.
  Window part(std::size_t axis, std::size_t first, std::size_t count, std::size_t step = 1) const;

  Shape shape;
  std::array<std::size_t, Shape::max_rank> strides{};
  std::size_t start = 0;
};

/// Hands out the consecutive parts of an array along one axis.
class Parts {
 public:
  Parts(const Shape& whole, int axis) : whole_(whole), axis_(whole.axis(axis)) {}

  Window next(const Shape& shape) {
    end_ += shape[axis_];
    return whole_.part(axis_, end_ - shape[axis_], shape[axis_]);
  }

 private:
  Window whole_;
  std::size_t axis_;
  std::size_t end_ = 0;
};

/// From a window of `from` to all of `to`, which has the window's shape.
template <class T>
void gather(const T* from, const Window& window, T* to,
            kernels::Write write = kernels::Write::store);

/// From all of `from` to a window of `to`.
template <class T>
void scatter(const T* from, T* to, const Window& window,
             kernels::Write write = kernels::Write::store);

/// The forward of a module whose output holds its input's values, and may be its input's memory.
template <class T>
void copy_input(const Forward<T>& c) {
  if (c.output(0).data() != c.input(0).data()) std::ranges::copy(c.input(0), c.output(0).data());
}

/// The backward of a broadcast or a reshape: `dx` gets the sums of `dy` over its repeats.
template <class T>
void sum_repeats(const kernels::Operand<T>& dy, const Gradient<T>& dx) {
  using namespace kernels;
  if (dx.size() == dy.shape.size()) return scale(1, dy.data, dx.data(), dx.size(), write_of(dx));
  broadcast_backward<T>(Operator::add, Side::left, {dx.data(), dx.shape()}, dy, dy.data, dx.data(),
                        write_of(dx));
}

}  // namespace tickgraph::detail
