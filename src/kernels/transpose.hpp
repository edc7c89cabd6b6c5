#pragma once

#include "kernels/common.hpp"

namespace tickgraph::kernels {

/// to[j * to_stride + i] = from[i * from_stride + j], for each row i and column j of `from`.
/// With a `count`, it does so for as many matrices, which follow one another on both sides.
template <class T>
void transpose(const T* from, std::size_t from_stride, std::size_t rows, std::size_t columns, T* to,
               std::size_t to_stride, std::size_t count = 1);

}  // namespace tickgraph::kernels
