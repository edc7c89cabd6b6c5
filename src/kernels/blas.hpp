#pragma once

#include "kernels/product.hpp"

namespace tickgraph::kernels {

/// OpenBLAS copies both factors, which pays only once the rows and the columns reach this.
inline constexpr std::size_t blas_size = 512;

/// False in a build without OpenBLAS, where `blas_is_better` never holds.
bool has_blas();

/// Whether the process has a limit on its address space or its data. OpenBLAS must not run then: it
/// maps 128 MB for each thread, and if that fails it tries again for ever.
bool memory_is_limited();

/// Whether OpenBLAS accepts a product with that many rows and columns, and is the faster at it.
template <class T>
bool blas_is_better(const Product<T>& product);

/// The product without its bias and activation, by OpenBLAS on the calling thread alone.
template <class T>
void blas_multiply(const Product<T>& product);

}  // namespace tickgraph::kernels
