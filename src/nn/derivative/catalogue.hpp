#pragma once

// The modules of this folder as a set. No registry holds them, since users never apply them.

#include <string_view>

#include "tickgraph/core/any_module.hpp"

namespace tickgraph::detail {

template <class T>
struct DerivativeModules {
  static bool is_helper(const AnyModule<T>& module);

  /// The module inside a wrapper, or null for any other.
  static const AnyModule<T>* inner_of(const AnyModule<T>& module);

  /// A helper of this type if `inner` is empty, and otherwise a wrapper around it. It is empty if
  /// there is no such type.
  static AnyModule<T> make(std::string_view type, const AnyModule<T>& inner);
};

}  // namespace tickgraph::detail
