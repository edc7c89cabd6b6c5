#pragma once

#include "kernels/common.hpp"
#include "kernels/wanted.hpp"

namespace tickgraph::kernels {

/// y = (x - mean) / sqrt(variance + epsilon) scale + offset, with the mean and biased variance of
/// each contiguous row, and a scale and an offset for each of at least one column.
template <class T>
struct LayerNorm {
  std::size_t rows = 0;
  std::size_t columns = 0;
  const T* x = nullptr;
  const T* scale = nullptr;
  T* saved = nullptr;  ///< two values a row, which forward writes and backward reads
};

/// `y` may be `x`.
template <class T>
void layer_norm(const LayerNorm<T>& norm, const T* offset, double epsilon, T* y);

template <class T>
void layer_norm_backward(const LayerNorm<T>& norm, const T* dy, Wanted<T> dx, Wanted<T> dscale);

}  // namespace tickgraph::kernels
