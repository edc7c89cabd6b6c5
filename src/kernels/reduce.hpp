#pragma once

#include "kernels/common.hpp"

/// Sums. Only short runs are added plainly, so millions of floats lose no more than a few dozen do.
namespace tickgraph::kernels {

template <class T>
double sum(const T* x, std::size_t size);

template <class T>
double dot(const T* a, const T* b, std::size_t size);

/// The sum of squares. It does not overflow for any finite floats.
template <class T>
double squared_norm(const T* x, std::size_t size);

/// The sum of (a - b)^2.
template <class T>
double squared_error(const T* a, const T* b, std::size_t size);

/// sums[j] = the sum of x[i, j] over i, for contiguous rows: the gradient of a bias.
template <class T>
void column_sums(const T* x, std::size_t rows, std::size_t columns, T* sums, Write write);

/// `column_sums` for each of `count` matrices that follow one another, as their sums do.
template <class T>
void matrix_sums(const T* x, std::size_t count, std::size_t rows, std::size_t columns, T* sums,
                 Write write);

/// sums[i] = the sum of x[i, j] over j, for contiguous rows.
template <class T>
void row_sums(const T* x, std::size_t rows, std::size_t columns, T* sums, Write write);

/// da = 2 factor (a - b): the gradient of `factor * squared_error(a, b)`. Swap a and b for db.
template <class T>
void squared_error_backward(Given<T> factor, const T* a, const T* b, T* da, std::size_t size,
                            Write write);

}  // namespace tickgraph::kernels
