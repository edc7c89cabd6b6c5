#pragma once

#include <cstddef>

namespace tickgraph::kernels {

/// y = x, with zero in place of each denormal number. Rounding can hold a decaying state among
/// those for ever, and some processors take a hundred times longer over them. `y` may be `x`.
template <class T>
void copy_without_denormals(const T* x, T* y, std::size_t size);

}  // namespace tickgraph::kernels
