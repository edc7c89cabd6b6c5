#pragma once

#include <cstdint>

#include "kernels/common.hpp"

/// Noise that is a function of a key and the position alone: a key gives the same draw again, in
/// either type, on any instruction set and any number of threads.
namespace tickgraph::kernels {

/// y = 0 with probability `rate`, and x / (1 - rate) otherwise. It is its own backward. `y` may be
/// `x`.
template <class T>
void dropout(std::uint64_t key, double rate, const T* x, T* y, std::size_t size, Write write);

/// y = x + deviation n, where n is a standard normal of float's precision, whose last bits may
/// differ between instruction sets. `y` may be `x`.
template <class T>
void add_normal_noise(std::uint64_t key, double deviation, const T* x, T* y, std::size_t size);

}  // namespace tickgraph::kernels
