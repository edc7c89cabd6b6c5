#pragma once

#include "kernels/common.hpp"

namespace tickgraph::kernels {

/// Where one of a kernel's several gradients goes, and how. It is null if nobody wants it.
template <class T>
struct Wanted {
  T* data = nullptr;
  Write write = Write::store;

  explicit operator bool() const { return data != nullptr; }

  /// Writes one value, unless it is null.
  void put(std::size_t index, T value) const {
    if (data != nullptr) data[index] = write == Write::add ? data[index] + value : value;
  }
};

}  // namespace tickgraph::kernels
