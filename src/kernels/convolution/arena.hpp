#pragma once

#include <cstddef>

#include "core/buffer.hpp"
#include "kernels/common.hpp"

namespace tickgraph::kernels {

using detail::round_up;

/// The values in a cache line, and in the widest vector.
template <class T>
inline constexpr std::size_t line = detail::cache_line / sizeof(T);

/// Room for `count` values in an odd number of cache lines. Rows that lie so far apart spread
/// over all the sets of a cache, where a power of two would crowd them into a few.
template <class T>
constexpr std::size_t odd_lines(std::size_t count) {
  return (divide_up(count, line<T>) | 1U) * line<T>;
}

/// Cuts scratch space into aligned arrays. Without memory it only counts, so the code that lays
/// the arrays out also says how much room they need. No array may be longer for a smaller window.
class Arena {
 public:
  explicit Arena(std::byte* memory = nullptr) : memory_(memory) {}

  template <class Element>
  Element* take(std::size_t count) {
    const std::size_t start = used_;
    used_ += round_up(count, line<Element>) * sizeof(Element);
    return memory_ == nullptr ? nullptr : reinterpret_cast<Element*>(memory_ + start);
  }

  [[nodiscard]] std::size_t used() const { return used_; }

 private:
  std::byte* memory_;
  std::size_t used_ = 0;
};

}  // namespace tickgraph::kernels
