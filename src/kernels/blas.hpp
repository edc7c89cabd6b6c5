#pragma once

#include "kernels/product.hpp"

namespace tickgraph::kernels {

/// OpenBLAS copies both factors, which pays only once the rows, columns and depth all reach this.
inline constexpr std::size_t blas_size = 512;

/// Whether the sizes and strides are ones that BLAS accepts.
template <class T>
bool blas_can_multiply(const Product<T>& product);

/// The product without its bias and activation, by OpenBLAS on the calling thread alone.
template <class T>
void blas_multiply(const Product<T>& product);

}  // namespace tickgraph::kernels
