#pragma once

#include <type_traits>

#include "tickgraph/core/module.hpp"

namespace tickgraph {

/// Whether `V` is a Var. A function that takes one this way yields to yours that takes a `Var<T>`,
/// so the library can gain functions without breaking a program that already has their names.
template <class V>
concept IsVar = std::is_same_v<V, Var<float>> || std::is_same_v<V, Var<double>>;

}  // namespace tickgraph
