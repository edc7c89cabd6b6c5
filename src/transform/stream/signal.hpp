#pragma once

// What a value of the whole-sequence graph has become in the streaming one.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "tickgraph/graph/var.hpp"

namespace tickgraph::detail {

/// How many steps a value has for each step of the inputs.
struct Rate {
  std::int64_t up = 1;
  std::int64_t down = 1;

  Rate times(std::int64_t more, std::int64_t fewer) const {
    const std::int64_t common = std::gcd(up * more, down * fewer);
    return {up * more / common, down * fewer / common};
  }
  friend auto operator<=>(const Rate&, const Rate&) = default;
};

/// Steps that come before a signal's first. No node makes them: the next window reads them.
struct Lead {
  std::int64_t count = 0;
  std::string mode = "constant";
  double value = 0;
};

template <class T>
struct Signal {
  enum class Kind : std::uint8_t {
    fixed,   ///< It does not depend on anything that has time.
    timed,   ///< The Var holds one block of it.
    latest,  ///< It has no time, and is what it would be if the inputs ended now.
    unseen,  ///< It would be `latest`, but depends on how the sequence ends. Reading it is refused.
  };

  bool is_timed() const { return kind == Kind::timed; }
  bool shares_its_axis() const { return outer * inner != 1; }

  /// The step of the stream at which the whole sequence's first is known. It may be negative.
  std::int64_t first_known() const {
    if (lead.mode == "constant") return lag - lead.count;
    return lead.mode == "reflect" ? lag + lead.count : lag;
  }

  /// How many of the whole sequence's last steps the stream has not shown yet. It is negative after
  /// a crop at the end, since a stream goes on.
  std::int64_t missing() const { return lag - lead.count + excess; }

  /// The same steps, with other values.
  Signal with(const Var<T>& other) const {
    Signal copy = *this;
    copy.var = other;
    return copy;
  }

  Var<T> var = {};
  Kind kind = Kind::fixed;

  std::size_t axis = 0;
  Rate rate = {};
  std::int64_t lag = 0;     ///< The stream's steps before the first real one. They hold anything.
  std::int64_t excess = 0;  ///< The whole sequence's length, less `rate` times that of the inputs.
  Lead lead = {};

  /// The whole sequence was cropped and then padded at its end, where the stream has real steps.
  bool ends_otherwise = false;

  /// A reshape may have folded other axes into that of time. These are their sizes, before it and
  /// after it, with `open_size` for each that is `any`.
  std::size_t outer = 1;
  std::size_t inner = 1;
  std::size_t length = any;  ///< Of the whole sequence, if it was fixed when they were folded in.
};

/// An iterator to the first of the signals that is timed.
template <class T>
auto first_timed(const std::vector<Signal<T>>& signals) {
  return std::ranges::find_if(signals, &Signal<T>::is_timed);
}

/// A prime that stands for an open size, so that it can be found again in a product.
inline constexpr std::size_t open_size = 1009;

}  // namespace tickgraph::detail
