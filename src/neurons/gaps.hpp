#pragma once

#include <bit>
#include <cstddef>
#include <vector>

namespace tickgraph::detail {

/// The empty places of a list. It converts between a place and an index, which counts only the
/// filled places, in logarithmic time: it is a Fenwick tree.
class Gaps {
 public:
  std::size_t count() const { return count_; }

  /// Empties one of the list's `size` places.
  void add(std::size_t place, std::size_t size) {
    while (sums_.size() < size) {
      const std::size_t end = sums_.size() + 1;
      sums_.push_back(count_ - before(end - span(end)));
    }
    for (std::size_t end = place + 1; end <= size; end += span(end)) ++sums_[end - 1];
    ++count_;
  }

  std::size_t index_of(std::size_t place) const { return place - before(place); }

  std::size_t place_of(std::size_t index) const {
    std::size_t place = 0;
    for (std::size_t step = std::bit_floor(sums_.size()); step != 0; step /= 2) {
      if (place + step > sums_.size() || step - sums_[place + step - 1] > index) continue;
      place += step;
      index -= step - sums_[place - 1];
    }
    return place + index;
  }

 private:
  static std::size_t span(std::size_t end) { return std::size_t{1} << std::countr_zero(end); }

  std::size_t before(std::size_t place) const {
    if (place >= sums_.size()) return count_;
    std::size_t gaps = 0;
    for (; place != 0; place -= span(place)) gaps += sums_[place - 1];
    return gaps;
  }

  std::vector<std::size_t> sums_;  ///< Entry end - 1 counts the gaps in the span before `end`.
  std::size_t count_ = 0;
};

}  // namespace tickgraph::detail
