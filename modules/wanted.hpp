#pragma once

#include "common.hpp"
#include "kernels/wanted.hpp"

namespace tickgraph::detail {

/// A gradient as a kernel takes it, in a module that declares `stores_gradients`.
template <class T>
kernels::Wanted<T> wanted(const Gradient<T>& gradient) {
  return {gradient.data(), write_of(gradient)};
}

}  // namespace tickgraph::detail
