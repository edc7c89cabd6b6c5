#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "core/axes.hpp"
#include "graph/journal.hpp"
#include "graph/names.hpp"
#include "graph/node.hpp"
#include "kernels/denormals.hpp"

namespace tickgraph::detail {

/// The memory of one delay: a ring of `steps` values, and a spare place for the next.
///
/// A window has no spare place, but holds its ring twice in a row. So wherever the oldest value
/// lies, the others follow it in memory, and a tick moves none of them.
template <class T>
class Delay {
 public:
  /// `initial` is one value, with 1 for an open first size.
  Delay(Node<T>& node, std::vector<T> initial, std::size_t steps, bool window);

  Node<T>& node() const { return node_; }
  Slot<T>& slot() const { return slot_; }
  const std::vector<T>& initial() const { return initial_; }
  std::size_t steps() const { return steps_; }
  bool is_window() const { return window_; }

  /// Of one value: now, and as it was declared.
  Shape shape() const { return value_of(slot().shape); }
  Shape declared() const { return value_of(declared_shape(slot())); }
  std::size_t size() const { return size_; }

  /// One value's part of a shape of the delay's Var.
  Shape value_of(const Shape& shape) const { return window_ ? shape.axes(1, shape.rank()) : shape; }

  /// The shape of what can feed it, for values of this shape.
  Shape feed_for(const Shape& value) const;

  /// Whether a tick can take in an array of this shape.
  bool fits(const Shape& next) const {
    return window_ ? *next.begin() == slot().shape.begin()[1] &&
                         std::equal(next.begin() + 2, next.end(), slot().shape.begin() + 2)
                   : next == slot().shape;
  }
  [[noreturn]] void refuse(const Shape& next, const Names<T>& names) const;

  /// The value that comes out after `ticks` ticks.
  T* at(std::size_t ticks) const {
    const std::size_t ahead = ticks * size_;
    const bool wraps = !window_ && ahead > static_cast<std::size_t>(last_ - slot().data);
    return wraps ? slot().data - (steps_ + 1 - ticks) * size_ : slot().data + ahead;
  }

  T* spare() const { return spare_; }

  /// The first half of a tick, which changes no delay's value: fills the spare place, in which
  /// `next` may lie already.
  void take(const Slot<T>& next) const {
    if (next.size != 1) return kernels::copy_without_denormals(next.data, spare(), next.size);
    *spare() = std::abs(*next.data) < std::numeric_limits<T>::min() ? 0 : *next.data;
  }

  /// The second half: drops the present value, and takes in what the spare place holds.
  void advance() {
    T* present = slot().data;
    slot().data = present == last_ ? ring_.data<T>() : present + size_;
    spare_ = present;
  }

  /// A window's whole tick. It comes between the two halves of the other delays', which may feed it
  /// or be fed by it.
  void append(const Slot<T>& block);

  /// Records what a tick with `next` will overwrite, or without it, everything.
  void record(Journal<T>& journal, const Slot<T>* next);

  /// Makes room for values of this shape, and keeps the present ones.
  void reserve(const Shape& shape);

  /// Takes a shape for which there is room, and fills the ring with the initial value.
  void reset(const Shape& shape);

  Output<T> source;  ///< Its node is null until `Clock::feed` sets it.

 private:
  /// Calls `body(place, first, count)` for each run of a block's steps that goes to one place.
  template <class Body>
  void for_each_place(std::size_t count, Body body) const;
  std::size_t places() const { return window_ ? 2 * steps_ : steps_ + 1; }

  Node<T>& node_;
  Slot<T>& slot_ = node_.outputs()[0];
  std::vector<T> initial_;
  std::size_t steps_;
  bool window_;
  std::size_t size_ = 0;    ///< Of one value.
  std::size_t oldest_ = 0;  ///< In a window: the place of the oldest value.
  T* last_ = nullptr;       ///< The ring's last place.
  T* spare_ = nullptr;
  Buffer ring_;
};

}  // namespace tickgraph::detail
