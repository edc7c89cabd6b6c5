#pragma once

#include <cstddef>

namespace tickgraph::kernels {

/// Does nothing but multiply-adds in registers, `rounds` times over, and returns how many
/// floating-point operations that was.
template <class T>
double spin(T seed, std::size_t rounds);

}  // namespace tickgraph::kernels
