#pragma once

// Loops over a narrow axis, whose width `with_width` has made a constant.

#include <cstddef>
#include <type_traits>

namespace tickgraph::kernels {

/// Calls `body(i)` for each i below the width.
template <std::size_t Width, class Body>
[[gnu::always_inline]] inline void for_each_column(
    std::integral_constant<std::size_t, Width> /*width*/, const Body& body) {
#pragma GCC unroll 8
  for (std::size_t i = 0; i < Width; ++i) body(i);
}

/// The sum of `term(i)`, in pairs, so that few additions wait for others.
template <std::size_t Width, class Term>
[[gnu::always_inline]] inline auto sum_of_columns(
    std::integral_constant<std::size_t, Width> /*width*/, const Term& term, std::size_t first = 0) {
  if constexpr (Width == 1) {
    return term(first);
  } else {
    constexpr std::size_t half = Width / 2;
    return sum_of_columns(std::integral_constant<std::size_t, half>{}, term, first) +
           sum_of_columns(std::integral_constant<std::size_t, Width - half>{}, term, first + half);
  }
}

}  // namespace tickgraph::kernels
