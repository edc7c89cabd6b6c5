#pragma once

#include <cstddef>

#include "kernels/common.hpp"

namespace tickgraph::kernels {

/// A convolution over a block of a stream and the steps before it, which lie elsewhere:
/// y[i] = bias + the sum over the taps t of x[first + i stride + t dilation] w[t].
///
/// It is for weights that fit the first cache, which it reads as they are. With one tap it is a
/// small product, without `multiply`'s choices.
template <class T>
struct TapProduct {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t depth = 0;  ///< The values of a step.
  const T* block = nullptr;
  const T* w = nullptr;     ///< [taps, depth, columns]
  const T* bias = nullptr;  ///< Or null.
  T* y = nullptr;
  Write write = Write::store;

  std::size_t taps = 1;
  std::ptrdiff_t first = 0;
  std::ptrdiff_t stride = 1;
  std::ptrdiff_t dilation = 1;
  const T* past = nullptr;  ///< Step -k lies k times `past_stride` before this.
  std::ptrdiff_t past_stride = 0;
};

inline constexpr std::size_t most_tap_bytes = std::size_t{32} * 1024;

template <class T>
void multiply_taps(const TapProduct<T>& product);

}  // namespace tickgraph::kernels
