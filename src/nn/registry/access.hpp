#pragma once

// Keeps a registry's built-ins and users' types apart, even where they have one name.

#include <string>
#include <string_view>

#include "tickgraph/nn/registry.hpp"

namespace tickgraph::detail {

inline constexpr std::string_view later_prefix = "tg.";

template <class T>
struct RegistryAccess {
  /// Whether the module's class is one of the library's that a registry holds.
  static bool is_built_in(const nn::Registry<T>& registry, const AnyModule<T>& module);

  /// What a file calls the type of a module that has passed `check`.
  ///
  /// A plain name is a built-in of the first release if there is one, and otherwise a user's type,
  /// so no new built-in changes what an old file means. Later built-ins have the prefix "tg.", and
  /// a user's type that has the name of one of the first has the prefix "user.".
  static std::string stored_type(const nn::Registry<T>& registry, const AnyModule<T>& module);

  /// A new module of the type that a file calls so, or an empty one if there is none.
  static AnyModule<T> make_stored(const nn::Registry<T>& registry, std::string_view stored);
};

}  // namespace tickgraph::detail
