#pragma once

#include <cstdint>
#include <span>

#include "kernels/common.hpp"

namespace tickgraph::kernels {

/// One row of a sparse matrix: `count` entries of its columns and weights, from `first` on.
struct SparseRow {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
  bool consecutive = false;  ///< It has columns, each one more than the last: a dense product.
};

/// A column may occur twice in a row.
template <class T>
struct SparseMatrix {
  std::span<const SparseRow> rows;
  const std::uint32_t* columns = nullptr;
  const T* weights = nullptr;

  /// The columns again, or null. A large product waits for the cache, and these take less of it.
  const std::uint16_t* short_columns = nullptr;
};

/// y = matrix x + bias, for one vector x. `bias` may be null.
template <class T>
void sparse_product(const SparseMatrix<T>& matrix, const T* x, const Given<T>* bias, T* y);

/// Adds to the gradients of x and of the weights; either may be null. A row whose `dy` is zero is
/// skipped, so it adds nothing even if what it read is not finite.
template <class T>
void sparse_product_backward(const SparseMatrix<T>& matrix, const T* x, const T* dy, Given<T>* dx,
                             Given<T>* dweights);

}  // namespace tickgraph::kernels
