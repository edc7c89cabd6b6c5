#pragma once

#include "tickgraph/core/any_module.hpp"
#include "tickgraph/modules/cells.hpp"
#include "tickgraph/modules/linear.hpp"

namespace tickgraph::detail {

template <class T>
struct CellAccess {
  /// If `module` is a cell that takes z: one that takes x, and computes z as `linear` would. That
  /// has no backward. Otherwise it gives no module. `linear` has no activation and is not
  /// transposed.
  static AnyModule<T> with_projection(const AnyModule<T>& module, const nn::Linear<T>& linear) {
    AnyModule<T> joined;
    const auto join = [&](const auto* cell) {
      if (cell == nullptr || cell->projection_.weight) return;
      auto copy = *cell;
      copy.projection_.weight = linear.weight();
      if (linear.weights().size() > 1) copy.projection_.bias = linear.bias();
      joined = copy;
    };
    join(module.template as<nn::RNNCell<T>>());
    join(module.template as<nn::LSTMCell<T>>());
    join(module.template as<nn::GRUCell<T>>());
    return joined;
  }
};

}  // namespace tickgraph::detail
