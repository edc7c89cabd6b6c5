#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <vector>

namespace tickgraph::detail {

/// Finds the lowest number that is not taken, without trying the taken ones each time.
class FirstFree {
 public:
  /// Of the numbers that `taken` has once confirmed, each must be released when it is free again.
  template <class Taken>
  std::size_t find(const Taken& taken) {
    for (; !released_.empty(); released_.pop_back()) {
      if (!taken(released_.front())) return released_.front();
      std::ranges::pop_heap(released_, std::greater());
    }
    while (taken(untried_)) ++untried_;
    if (released_.capacity() < untried_) released_.reserve(2 * untried_);
    return untried_;
  }

  /// It allocates nothing. The list is full only after as many releases as starting anew costs.
  void release(std::size_t number) {
    if (number >= untried_) return;
    if (released_.size() == released_.capacity()) {
      *this = {};
      return;
    }
    released_.push_back(number);
    std::ranges::push_heap(released_, std::greater());
  }

 private:
  std::size_t untried_ = 0;
  std::vector<std::size_t> released_;  ///< A heap, lowest first, of numbers below `untried_`.
};

}  // namespace tickgraph::detail
