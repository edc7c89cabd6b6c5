#pragma once

#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "graph/names.hpp"
#include "graph/node.hpp"
#include "kernels/denormals.hpp"

namespace tickgraph::detail {

/// The memory of one delay: a ring of `steps` values, and a spare place for the next.
template <class T>
class Delay {
 public:
  /// `initial` fills the node's output with 1 for an open first size.
  Delay(Node<T>& node, std::vector<T> initial, std::size_t steps);

  Node<T>& node() const { return node_; }
  Slot<T>& slot() const { return slot_; }
  const std::vector<T>& initial() const { return initial_; }
  std::size_t steps() const { return steps_; }

  /// The value that comes out after `ticks` ticks.
  T* at(std::size_t ticks) const {
    const std::size_t ahead = ticks * slot().size;
    const bool wraps = ahead > static_cast<std::size_t>(last_ - slot().data);
    return wraps ? slot().data - (steps_ + 1 - ticks) * slot().size : slot().data + ahead;
  }

  T* spare() const { return spare_; }

  /// Fills the spare place, in which `next` may lie already. Throws, with its name among `names`,
  /// if `next` has another shape.
  void take(const Slot<T>& next, const Names<T>& names) const {
    if (next.shape != slot().shape) refuse(next.shape, names);
    take(next);
  }
  void take(const Slot<T>& next) const {
    if (next.size != 1) return kernels::copy_without_denormals(next.data, spare(), next.size);
    *spare() = std::abs(*next.data) < std::numeric_limits<T>::min() ? 0 : *next.data;
  }

  /// Drops the present value, and takes in what the spare place holds.
  void advance() {
    T* present = slot().data;
    slot().data = present == last_ ? ring_.data<T>() : present + slot().size;
    spare_ = present;
  }

  /// Makes room for values of this shape, and keeps the present ones.
  void reserve(const Shape& shape);

  /// Takes a shape for which there is room, and fills the ring with the initial value.
  void reset(const Shape& shape);

  Output<T> source;  ///< Its node is null until `Clock::feed` sets it.

 private:
  [[noreturn]] void refuse(const Shape& next, const Names<T>& names) const;

  Node<T>& node_;
  Slot<T>& slot_ = node_.outputs()[0];
  std::vector<T> initial_;
  std::size_t steps_;
  T* last_ = nullptr;  ///< The ring's last place.
  T* spare_ = nullptr;
  Buffer ring_;
};

}  // namespace tickgraph::detail
