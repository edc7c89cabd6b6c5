#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/engine.hpp"
#include "transform/ranking.hpp"

namespace tickgraph::detail {

/// What an edit will do to a graph, worked out without touching it, and by visiting only the
/// nodes around the changes.
template <class T>
class EditPlan {
 public:
  explicit EditPlan(Engine<T>& engine) : ranking(engine), engine_(engine) {}

  // Each throws if the same Var or node was given before.
  void replace(Output<T> old, Output<T> replacement);
  void swap(Node<T>& node, const AnyModule<T>& module);

  /// Fills in what follows. Throws if the new wiring has a cycle.
  void complete();

  /// What those who read `output` now will read.
  Output<T> redirected(Output<T> output) const;

  /// The node's new module, or null.
  const AnyModule<T>* swapped(Node<T>& node) const;

  bool prunes(const Node<T>& node) const { return pruned_.contains(&node); }

  /// A read of a replaced Var by a node that stays: through an edge, or else by a delay.
  struct Read {
    Node<T>* reader;
    Edge<T>* edge;
    Output<T> replacement;
  };

  Ranking<T> ranking;
  std::vector<std::pair<Output<T>, Output<T>>> replacements;
  std::vector<Read> reads;
  NodeChange<T> change;  ///< Producers first: the pruned in the old wiring, the rewired in the new.

 private:
  using NodeSet = std::unordered_set<const Node<T>*>;

  std::vector<Node<T>*> at_risk() const;
  void find_pruned();
  void find_reads();
  bool is_anchored(Node<T>& node) const;

  const Engine<T>& engine_;
  std::unordered_map<const Slot<T>*, Output<T>> redirections_;
  std::unordered_map<Node<T>*, AnyModule<T>> swaps_;
  NodeSet pruned_;
};

}  // namespace tickgraph::detail
