#pragma once

#include <cstdint>

namespace tickgraph {
template <class T>
class Gradient;
}  // namespace tickgraph

namespace tickgraph::kernels {

/// Whether a result replaces what its destination holds, which is then never read, or adds to it.
enum class Write : std::uint8_t { store, add };

/// How a module's backward must write this gradient.
template <class T>
Write write_of(const Gradient<T>& gradient) {
  return gradient.first() ? Write::store : Write::add;
}

}  // namespace tickgraph::kernels
