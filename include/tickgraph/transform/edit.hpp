#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tickgraph/transform/node.hpp"

namespace tickgraph {

/// Changes to a graph's structure that take effect together, or not at all.
///
/// Only what lies downstream of them goes stale. Vars stay good, except those of pruned nodes.
template <class T = float>
class Edit {
 public:
  explicit Edit(const Graph<T>& graph) : graph_(graph) {}

  /// Makes everything that reads `old` read `replacement`. Declared shapes downstream follow.
  ///
  /// The node of `old` is pruned, and whatever served only it; inputs and named Vars upstream stay.
  /// A name passes from a pruned `old` to an unnamed `replacement`.
  Edit& replace(const Var<T>& old, const Var<T>& replacement);

  /// Makes the node that produces `var` run `module`, which takes the old one's name if it has
  /// none.
  Edit& swap_module(const Var<T>& var, AnyModule<T> module);

  /// Applies the changes and empties the edit. Throws, and leaves the graph as it was, if shapes
  /// would not fit, if there would be a cycle without a delay, if a flat vector in use would gain
  /// or lose a parameter, if a derivative would become untrue, or if an observer refuses. In a
  /// graph without derivatives it visits only the nodes around the changes.
  void commit();

 private:
  Graph<T> graph_;
  std::vector<std::pair<Var<T>, Var<T>>> replacements_;
  std::vector<std::pair<Var<T>, AnyModule<T>>> swaps_;
};

/// An `Edit` of one change.
template <class T>
void replace(const Var<T>& old, const Var<T>& replacement) {
  Edit<T>(old.graph()).replace(old, replacement).commit();
}

template <class T>
void swap_module(const Var<T>& var, std::type_identity_t<AnyModule<T>> module) {
  Edit<T>(var.graph()).swap_module(var, std::move(module)).commit();
}

/// What `substitute` did.
template <class T = float>
struct Substitution {
  struct Skipped {
    Node<T> node;
    std::string reason;
  };
  std::size_t applied = 0;
  std::vector<Skipped> skipped;
};

namespace detail {
template <class T>
Substitution<T> substitute(const Graph<T>& graph,
                           const std::function<AnyModule<T>(const AnyModule<T>&)>& make);
}

/// Swaps every module of type `M` for `make(module)`, unless that is an empty `AnyModule`. A swap
/// that is rejected, or for which `make` throws, is skipped and reported.
template <class M, class T, class Make>
Substitution<T> substitute(const Graph<T>& graph, Make&& make) {
  static_assert(std::is_same_v<typename M::value_type, T>, "the module and graph differ in type");
  return detail::substitute<T>(graph, [&](const AnyModule<T>& module) {
    const M* match = module.template as<M>();
    return match == nullptr ? AnyModule<T>() : AnyModule<T>(make(*match));
  });
}

}  // namespace tickgraph
