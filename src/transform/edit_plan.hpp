#pragma once

#include <unordered_map>
#include <vector>

#include "graph/engine.hpp"

namespace tickgraph::detail {

/// What an edit will do to a graph, worked out without touching it.
template <class T>
class EditPlan {
 public:
  explicit EditPlan(const Engine<T>& engine) : engine_(engine) {}

  // Each throws if the same Var or node was given before.
  void replace(Output<T> old, Output<T> replacement);
  void swap(Node<T>& node, const AnyModule<T>& module);

  /// Fills in what follows. Throws if the new wiring has a cycle.
  void complete();

  /// What those who read `output` now will read.
  Output<T> redirected(Output<T> output) const;

  /// The node's new module, or null.
  const AnyModule<T>* swapped(const Node<T>& node) const;

  bool prunes(const Node<T>& node) const { return node.id < pruned_.size() && pruned_[node.id]; }

  std::vector<std::pair<Output<T>, Output<T>>> replacements;
  std::vector<Node<T>*> kept;  ///< Producers first, in the new wiring.
  NodeChange<T> change;        ///< Its pruned nodes come producers first, in the old wiring.

 private:
  void find_pruned();
  bool is_anchored(Node<T>& node) const;

  const Engine<T>& engine_;
  std::unordered_map<const Slot<T>*, Output<T>> redirections_;
  std::unordered_map<const Node<T>*, AnyModule<T>> swaps_;
  std::vector<bool> pruned_;  ///< By id.
};

}  // namespace tickgraph::detail
