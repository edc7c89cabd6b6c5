#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace tickgraph::detail {

/// Lets the list take `count` more items without allocating. It doubles, as `push_back` does.
template <class Item>
void make_room(std::vector<Item>& list, std::size_t count) {
  if (list.size() + count > list.capacity())
    list.reserve(list.size() + std::max(count, list.size()));
}

/// The values that a unit had before its present one, in a ring that grows as they come.
class History {
 public:
  /// Counts the present value too, so 0 is off.
  std::size_t length() const { return length_; }
  std::size_t size() const { return ring_.size(); }

  /// `ticks` is from 1 to `size()`.
  double ago(std::size_t ticks) const { return ring_[(oldest_ + size() - ticks) % size()]; }

  /// Makes room for so many pushes.
  void reserve(std::size_t count) {
    if (length_ != 0) make_room(ring_, std::min(count, length_ - 1 - size()));
  }

  void push(double value) {
    if (size() + 1 < length_) {
      ring_.push_back(value);
    } else if (size() != 0) {
      ring_[oldest_] = value;
      oldest_ = (oldest_ + 1) % size();
    }
  }

  /// Keeps the newest values that fit.
  void set_length(std::size_t length) {
    std::vector<double> kept(length == 0 ? 0 : std::min(length - 1, size()));
    for (std::size_t i = 0; i < kept.size(); ++i) kept[i] = ago(kept.size() - i);
    ring_ = std::move(kept);
    oldest_ = 0;
    length_ = length;
  }

  void clear() {
    ring_.clear();
    oldest_ = 0;
  }

 private:
  std::vector<double> ring_;
  std::size_t oldest_ = 0;
  std::size_t length_ = 0;
};

}  // namespace tickgraph::detail
