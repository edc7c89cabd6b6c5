#pragma once

#include "kernels/common.hpp"
#include "kernels/function.hpp"

namespace tickgraph::kernels {

/// A row-major matrix whose rows lie `stride` values apart, or the transpose of one.
template <class T>
struct Factor {
  const T* data = nullptr;
  std::size_t stride = 0;
  bool transposed = false;
};

/// c = activation(scale a b + bias), with the old c inside the parentheses if `write` adds.
///
/// After any transposition, a is [rows, depth] and b is [depth, columns]. c overlaps neither.
/// The three products of a linear layer with a weight w of [in, out] are:
///
///     y  = x w     {batch, out, in,    {x, in},       {w, out},       y,  out}
///     dx = dy w^T  {batch, in,  out,   {dy, out},     {w, out, true}, dx, in}
///     dw = x^T dy  {in,    out, batch, {x, in, true}, {dy, out},      dw, out}
template <class T>
struct Product {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t depth = 0;
  Factor<T> a{};
  Factor<T> b{};
  T* c = nullptr;
  std::size_t c_stride = 0;
  Write write = Write::store;
  const T* bias = nullptr;  ///< a value for each column, or null
  Function activation{};
  T scale = 1;
};

/// Computes a product of any size, on several threads if it is large.
template <class T>
void multiply(const Product<T>& product);

// A b that serves many products can be copied into the panels of the tiles just once.

/// Whether a b of these sizes can, on every instruction set.
template <class T>
constexpr bool fits_panels(std::size_t depth, std::size_t columns) {
  return depth <= 320 && columns * sizeof(T) % 128 == 0;
}

/// A number that changes with the layout of the panels, which the instruction set decides.
std::size_t panel_form();

/// Fills depth times columns values.
template <class T>
void pack_panels(const Factor<T>& b, std::size_t depth, std::size_t columns, T* panels);

/// `multiply`, where the data of b are such panels, and there is no activation.
template <class T>
void multiply_by_panels(const Product<T>& product);

/// The most bytes of b for which one row is best multiplied in a single sweep.
inline constexpr std::size_t short_row_bytes = std::size_t{40} * 1024;

/// y = x w + bias, for one row x and a contiguous w of at most `short_row_bytes` that is not empty.
/// It is `multiply` without its choices, for networks that run a sample at a time.
template <class T>
void multiply_one_row(const T* x, const T* w, const T* bias, T* y, std::size_t depth,
                      std::size_t columns);

}  // namespace tickgraph::kernels
