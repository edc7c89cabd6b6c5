#pragma once

#include <span>

#include "kernels/common.hpp"

namespace tickgraph::kernels {

/// `size` values for each row, or for each run of `rows_each` rows.
template <class T>
struct RowValues {
  const T* data = nullptr;
  std::size_t size = 0;
  std::size_t rows_each = 1;
};

/// The outer product of two vectors, laid flat from a column on. Without its values, `left` is the
/// number 1, and `right` is zeros.
template <class T>
struct Outer {
  RowValues<T> left;
  RowValues<T> right;
  std::size_t column = 0;
  Write write = Write::store;
};

/// Writes the products in their order into each row of a matrix, one row after another.
template <class T>
void write_outer_products(std::span<const Outer<T>> products, std::size_t rows, std::size_t columns,
                          double* matrix);

}  // namespace tickgraph::kernels
