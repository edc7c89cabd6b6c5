#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kernels/common.hpp"
#include "kernels/window.hpp"

/// Pooling of each channel, from x to y, both of [batch, rows, columns, channels].
namespace tickgraph::kernels {

/// The number of a tap within its window. It is as wide as T, so that the two share a mask.
template <class T>
using Winner = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

/// y = the largest value in each window, or NaN if it holds one. Padding never wins: a window of
/// nothing else gives minus infinity. `winners` is null or has y's size, and gets the first tap of
/// the largest value, or the last of a NaN.
template <class T>
void max_pool(const Window& window, std::size_t channels, const T* x, T* y, Winner<T>* winners);

template <class T>
void max_pool_backward(const Window& window, std::size_t channels, const Winner<T>* winners,
                       const T* dy, T* dx, Write write);

/// What an average divides by: the taps inside the image, or all of them.
enum class Divisor : std::uint8_t { inside, window };

/// y = the mean of each window. A window of nothing but padding gives 0.
template <class T>
void average_pool(const Window& window, std::size_t channels, Divisor divisor, const T* x, T* y);

template <class T>
void average_pool_backward(const Window& window, std::size_t channels, Divisor divisor, const T* dy,
                           T* dx, Write write);

}  // namespace tickgraph::kernels
