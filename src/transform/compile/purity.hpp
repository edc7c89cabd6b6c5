#pragma once

#include <typeindex>
#include <unordered_map>

#include "tickgraph/nn/registry.hpp"

namespace tickgraph::detail {

/// Tells which modules are pure: their outputs follow from their type, settings, weights, inputs
/// and mode alone. That is known only of the library's own, since a user's may read anything.
template <class T>
class Purity {
 public:
  bool is_pure(const AnyModule<T>& module);

 private:
  bool is_built_in(const AnyModule<T>& module);

  nn::Registry<T> registry_;
  std::unordered_map<std::type_index, bool> built_in_;
};

}  // namespace tickgraph::detail
