#pragma once

#include <cstddef>
#include <span>

#include "kernels/common.hpp"

/// Images whose pixels are copies or bilinear blends of another's: upsampling and padding.
namespace tickgraph::kernels {

/// Where one position of an output axis comes from: `index`, and by `fraction` the next one.
struct Origin {
  static constexpr std::size_t outside = static_cast<std::size_t>(-1);

  std::size_t index = outside;
  double fraction = 0;  ///< from 0, where the next position is not read, to below 1
};

/// From x of [batch, height, width, channels] to y of [batch, rows, columns, channels].
struct Resampling {
  std::size_t batch = 0;
  std::size_t height = 0;
  std::size_t width = 0;
  std::size_t channels = 0;
  std::span<const Origin> rows;
  std::span<const Origin> columns;
};

/// A pixel whose row or column comes from outside gets the value `outside`.
template <class T>
void resample(const Resampling& resampling, const T* x, Given<T> outside, T* y);

template <class T>
void resample_backward(const Resampling& resampling, const T* dy, T* dx, Write write);

}  // namespace tickgraph::kernels
