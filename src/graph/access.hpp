#pragma once

// Between the public handles and what they stand for.

#include <memory>
#include <utility>
#include <vector>

#include "graph/engine.hpp"
#include "tickgraph/graph/graph.hpp"

namespace tickgraph::detail {

template <class T>
struct GraphAccess {
  using Shared = std::shared_ptr<Engine<T>>;

  static const Shared& shared(const Graph<T>& graph) { return graph.engine_; }
  static const Shared& shared(const Var<T>& var) {
    if (!var) refuse("this Var is empty: it belongs to no graph");
    return var.engine_;
  }

  static Graph<T> graph(Shared engine) { return Graph<T>(std::move(engine), 0); }

  static Var<T> var(Shared engine, std::uint64_t key) {
    Var<T> var;
    var.engine_ = std::move(engine);
    var.node_ = static_cast<std::uint32_t>(key >> 32);
    var.output_ = static_cast<std::uint32_t>(key);
    return var;
  }

  /// Null if the Var is empty, or its node has been removed.
  static Node<T>* node(const Var<T>& var) {
    return var ? var.engine_->serials.find(var.engine_->nodes, var.node_) : nullptr;
  }

  [[gnu::always_inline]] static Output<T> output(const Engine<T>& engine, const Var<T>& var) {
    if (shared(var).get() != &engine) refuse_foreign(var);
    Node<T>* found = node(var);
    if (found == nullptr) refuse("this Var's node has been removed from its graph");
    return {found, var.output_};
  }

  [[noreturn]] [[gnu::noinline]] static void refuse(const char* message) { throw Error(message); }
  [[noreturn]] static void refuse_foreign(const Var<T>& var);
};

/// The engine behind a Graph or a Var.
template <template <class> class Handle, class T>
Engine<T>& engine_of(const Handle<T>& handle) {
  return *GraphAccess<T>::shared(handle);
}

/// Throws unless the Var belongs to this engine.
template <class T>
Output<T> output_of(const Engine<T>& engine, const Var<T>& var) {
  return GraphAccess<T>::output(engine, var);
}

template <class T>
Output<T> output_of(const Var<T>& var) {
  return output_of(engine_of(var), var);
}

template <class T>
std::vector<Output<T>> outputs_of(const Engine<T>& engine, const std::vector<Var<T>>& vars) {
  std::vector<Output<T>> outputs;
  outputs.reserve(vars.size());
  for (const Var<T>& var : vars) outputs.push_back(output_of(engine, var));
  return outputs;
}

/// A Var for an output of the graph behind a Graph or a Var.
template <template <class> class Handle, class T>
Var<T> var_in(const Handle<T>& handle, Output<T> output) {
  return GraphAccess<T>::var(GraphAccess<T>::shared(handle), engine_of(handle).key(output));
}

template <template <class> class Handle, class T>
std::vector<Var<T>> vars_in(const Handle<T>& handle, Node<T>& node) {
  std::vector<Var<T>> vars;
  for (std::uint32_t i = 0; i < node.call.output_count; ++i) {
    vars.push_back(var_in(handle, Output<T>{&node, i}));
  }
  return vars;
}

}  // namespace tickgraph::detail
