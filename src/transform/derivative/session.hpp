#pragma once

// How derivatives are made.
//
// Every module has one rule, for one direction: it makes the tangents of its outputs from those of
// its inputs ("sweep.hpp"). Run on a *placeholder*, an input that never gets a value, the rules
// leave nodes that are linear in it. Those nodes are only a description. From them, "transpose.hpp"
// makes the nodes of a gradient, and "directions.hpp" nodes that take many directions at once. In
// the end, whatever the result does not read is removed.

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "graph/access.hpp"
#include "nn/derivative/axes.hpp"

namespace tickgraph::detail {

template <class T>
using Vars = std::vector<Var<T>>;

/// The size of an axis. One that is `any` comes with a real Var that has it when the graph runs.
template <class T>
struct Length {
  // As an aggregate with defaults it can crash GCC 12.
  Length(std::size_t size = 0, const Var<T>& of = {}, std::size_t axis = 0)
      : size(size), of(of), axis(axis) {}

  std::size_t size;
  Var<T> of;
  std::size_t axis;
};

template <class T>
using Lengths = std::vector<Length<T>>;

/// The lengths from `first` up to, but without, `last`.
template <class T>
Lengths<T> part(const Lengths<T>& lengths, std::size_t first, std::size_t last = any) {
  return {lengths.begin() + first, lengths.begin() + std::min(last, lengths.size())};
}

template <class Item>
std::vector<Item> joined(std::vector<Item> first, const std::vector<Item>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

template <class T>
Lengths<T> inserted(Lengths<T> lengths, std::size_t axis, const Length<T>& length) {
  lengths.insert(lengths.begin() + static_cast<std::ptrdiff_t>(axis), length);
  return lengths;
}

/// A module that has a backward but no rule. Its outputs' tangents are placeholders, and only a
/// gradient can pass it.
template <class T>
struct Gap {
  Node<T>* node;
  Vars<T> input_tangents;  ///< Of its inputs, then of its parameters. Most are empty.
  Vars<T> output_tangents;
  std::string refusal;
};

/// The making of one derivative. Unless it is finished, its end removes every node that it added.
template <class T>
class Session {
 public:
  explicit Session(const Graph<T>& graph);

  /// Removes the new nodes that the results do not need, and keeps the others for good. Each result
  /// that is not empty becomes a Var of its own.
  Vars<T> finish(Vars<T> results);

  /// The id of its first node, and that which the next will have.
  std::size_t first_id() const { return first_id_; }
  std::size_t next_id() const { return engine.nodes.size(); }

  /// What `outputs` need among the nodes from an id on, producers first.
  std::vector<Node<T>*> needed_by(const Vars<T>& outputs, std::size_t first_id) const;

  Vars<T> inputs_of(Node<T>& node) const;
  Vars<T> outputs_of(Node<T>& node) const { return vars_in(graph, node); }

  Var<T> placeholder(const Lengths<T>& lengths);
  bool needs_placeholder(const Var<T>& var);

  /// Those of any Var, also of one that depends on a placeholder.
  Lengths<T> lengths_of(const Var<T>& var);

  /// Notes that `var` will always have the shape of `model`, which spares nodes that work that out.
  void note_like(const Var<T>& var, const Var<T>& model);

  Var<T> reshaped(const Var<T>& x, const Lengths<T>& lengths) { return shaped(x, lengths, false); }
  Var<T> stretched(const Var<T>& x, const Lengths<T>& lengths) { return shaped(x, lengths, true); }
  Var<T> filled(T value, const Lengths<T>& lengths);
  Var<T> zeros_like(const Var<T>& model) { return filled(0, lengths_of(model)); }
  Var<T> outline(const Lengths<T>& lengths);

  /// Adds two tangents of one Var. An empty one stands for zeros.
  Var<T> sum(const Var<T>& a, const Var<T>& b);
  bool is_sum(const Node<T>& node) const { return sums_.contains(&node); }

  const Graph<T> graph;
  Engine<T>& engine;
  std::unordered_map<const Node<T>*, Gap<T>> gaps;       ///< By their first placeholders.
  std::vector<std::pair<Node<T>*, std::uint8_t>> roles;  ///< What `finish` gives to old nodes.

 private:
  Var<T> shaped(const Var<T>& x, const Lengths<T>& lengths, bool broadcasts);

  typename Engine<T>::Transaction transaction_;
  std::size_t first_id_;
  std::vector<bool> needs_placeholder_;  ///< By id, from the first.
  std::unordered_map<const Slot<T>*, Lengths<T>> lengths_;
  std::unordered_set<const Node<T>*> sums_;
};

template <class T>
const Slot<T>* key_of_var(const Var<T>& var) {
  return &output_of(var).slot();
}

/// Something for each of some Vars, such as its tangent. The others have an empty Var.
template <class T>
class VarMap {
 public:
  Var<T>& operator[](const Var<T>& var) { return map_[key_of_var(var)]; }
  Var<T> find(const Var<T>& var) const {
    const auto found = var ? map_.find(key_of_var(var)) : map_.end();
    return found == map_.end() ? Var<T>() : found->second;
  }
  Vars<T> find(Vars<T> vars) const {
    for (Var<T>& var : vars) var = find(var);
    return vars;
  }

 private:
  std::unordered_map<const Slot<T>*, Var<T>> map_;
};

template <class T>
std::size_t count_present(const Vars<T>& vars) {
  return vars.size() - static_cast<std::size_t>(std::ranges::count(vars, Var<T>()));
}

template <class T>
Flags flags_of(const Vars<T>& vars) {
  Flags present;
  for (const Var<T>& var : vars) present.push_back(var ? 1 : 0);
  return present;
}

/// Whether broadcasting `other` against `shape` is sure to leave that as it is.
bool covers(const Shape& shape, const Shape& other);

}  // namespace tickgraph::detail
