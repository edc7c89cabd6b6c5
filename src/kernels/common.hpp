#pragma once

#include <cstddef>
#include <type_traits>

#include "tickgraph/kernels/write.hpp"

/// Arithmetic on pointers and sizes, for float and double.
///
/// Kernels check nothing and allocate nothing. Any size may be zero, no pointer needs alignment,
/// and an output may overlap an input only where a comment says so, and then only exactly.
namespace tickgraph::kernels {

/// Keeps an argument out of deduction, so that it may be `nullptr` or a number of another type.
template <class T>
using Given = std::type_identity_t<T>;

constexpr std::size_t divide_up(std::size_t count, std::size_t unit) {
  return (count + unit - 1) / unit;
}

/// The longest axis that counts as narrow: a loop over it costs more than the work in it.
inline constexpr std::size_t narrow_width = 8;

/// Calls `body` with a width from 1 to `narrow_width` as a constant, so that its loops unroll.
template <std::size_t Limit = narrow_width, class Body>
void with_width(std::size_t width, const Body& body) {
  if (width == Limit) return body(std::integral_constant<std::size_t, Limit>{});
  if constexpr (Limit > 1) with_width<Limit - 1>(width, body);
}

}  // namespace tickgraph::kernels
