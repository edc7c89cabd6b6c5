#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

/// Arithmetic on pointers and sizes, for float and double.
///
/// Kernels check nothing and allocate nothing. Any size may be zero, no pointer needs alignment,
/// and an output may overlap an input only where a comment says so, and then only exactly.
namespace tickgraph::kernels {

/// Whether a result replaces what its destination holds, which is then never read, or adds to it.
enum class Write : std::uint8_t { store, add };

/// Keeps an argument out of deduction, so that it may be `nullptr` or a number of another type.
template <class T>
using Given = std::type_identity_t<T>;

constexpr std::size_t divide_up(std::size_t count, std::size_t unit) {
  return (count + unit - 1) / unit;
}

}  // namespace tickgraph::kernels
