#pragma once

#include <cstddef>

namespace tickgraph::detail {

/// Makes each of `count` independent rows of `length` values a unit vector, at right angles to the
/// rows before it. They become the Q of a QR factorization whose R has a positive diagonal.
///
/// It is made of matrix products, so the kernels define it.
void orthonormalize(double* rows, std::size_t count, std::size_t length);

}  // namespace tickgraph::detail
