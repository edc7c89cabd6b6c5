#include "transform/derivative/session.hpp"

#include <algorithm>

#include "graph/order.hpp"
#include "nn/derivative/helpers.hpp"
#include "nn/derivative/wrappers.hpp"
#include "tickgraph/nn/operators.hpp"

namespace tickgraph::detail {

bool covers(const Shape& shape, const Shape& other) {
  if (other.rank() > shape.rank()) return false;
  return std::equal(
      other.begin(), other.end(), shape.end() - other.rank(),
      [](std::size_t size, std::size_t own) { return size == 1 || (size != any && size == own); });
}

template <class T>
Session<T>::Session(const Graph<T>& graph)
    : graph(graph), engine(engine_of(graph)), transaction_(engine), first_id_(next_id()) {}

template <class T>
Vars<T> Session<T>::finish(Vars<T> results) {
  std::unordered_set<const Slot<T>*> seen;
  for (Var<T>& result : results) {
    if (!result) continue;
    if (needs_placeholder(result))
      throw Error("a module's `tangents` must be linear in the tangents, and make no input");
    const Node<T>& node = *output_of(result).node;
    if (node.id < first_id_ || !node.module || !seen.insert(key_of_var(result)).second)
      result = reshaped(result, lengths_of(result));
  }
  const std::vector<Node<T>*> needed = needed_by(results, first_id_);
  const std::unordered_set<const Node<T>*> kept(needed.begin(), needed.end());
  std::erase_if(roles, [&](const auto& role) {
    return role.first->id >= first_id_ && !kept.contains(role.first);
  });
  for (std::size_t id = next_id(); id-- > first_id_;) {
    Node<T>* node = engine.nodes[id].get();
    if (node != nullptr && !kept.contains(node)) engine.remove(*node);
  }
  transaction_.commit();
  if (engine.derivative_nodes == 0) {
    // These roles are of derivatives that have all been pruned.
    for (const auto& node : engine.nodes) {
      if (node) engine.give_roles(*node, 0);
    }
  }
  for (Node<T>* node : needed) engine.give_roles(*node, Roles::derivative);
  for (const auto& [node, role] : roles) {
    if (node->id < first_id_) engine.give_roles(*node, node->roles | role);
  }
  return results;
}

template <class T>
std::vector<Node<T>*> Session<T>::needed_by(const Vars<T>& outputs, std::size_t first_id) const {
  const auto if_within = [&](Node<T>* node) { return node->id >= first_id ? node : nullptr; };
  std::vector<Node<T>*> roots;
  for (const Var<T>& output : outputs) {
    if (output) roots.push_back(if_within(output_of(engine, output).node));
  }
  return in_order_from<T>(roots, [&](Node<T>& node, std::size_t input) {
    return if_within(node.edges()[input].producer);
  });
}

template <class T>
Vars<T> Session<T>::inputs_of(Node<T>& node) const {
  Vars<T> inputs;
  for (std::size_t i = 0; i < node.call.input_count; ++i)
    inputs.push_back(var_in(graph, node.input(i)));
  return inputs;
}

template <class T>
Var<T> Session<T>::placeholder(const Lengths<T>& lengths) {
  Shape shape;
  for (const Length<T>& length : lengths) shape.push_back(length.size);
  Var<T> var = graph.input({}, shape);
  lengths_[key_of_var(var)] = lengths;
  return var;
}

template <class T>
bool Session<T>::needs_placeholder(const Var<T>& var) {
  const auto needs = [&](const Node<T>* node) {
    return node->id >= first_id_ && needs_placeholder_[node->id - first_id_];
  };
  for (std::size_t id = first_id_ + needs_placeholder_.size(); id < next_id(); ++id) {
    Node<T>* node = engine.nodes[id].get();
    needs_placeholder_.push_back(node != nullptr &&
                                 (node->kind == NodeKind::input ||
                                  std::ranges::any_of(node->edges(), needs, &Edge<T>::producer)));
  }
  return needs(output_of(engine, var).node);
}

// It recurses only within one rule's nodes, since every tangent of a Var is noted to be like it.
template <class T>
Lengths<T> Session<T>::lengths_of(const Var<T>& var) {
  if (const auto found = lengths_.find(key_of_var(var)); found != lengths_.end())
    return found->second;
  const Shape shape = var.shape();
  const auto lengths_in = [](const Var<T>& real, const Shape& declared) {
    Lengths<T> lengths;
    for (const std::size_t size : declared) lengths.push_back({size, real, lengths.size()});
    return lengths;
  };
  Node<T>& node = *output_of(var).node;
  if (shape.known() || !node.module || !needs_placeholder(var)) return lengths_in(var, shape);
  Vars<T> outlines = inputs_of(node);
  for (Var<T>& input : outlines) input = outline(lengths_of(input));
  outlines = graph.apply(Outlined<T>(node.module), outlines);
  for (std::size_t i = 0; const Slot<T>& output : node.outputs())
    lengths_[&output] = lengths_in(outlines[i++], declared_shape(output));
  return lengths_.at(key_of_var(var));
}

template <class T>
void Session<T>::note_like(const Var<T>& var, const Var<T>& model) {
  if (!var || var.shape().known() || lengths_.contains(key_of_var(var)) || !needs_placeholder(var))
    return;
  Lengths<T> lengths = lengths_of(model);
  lengths_[key_of_var(var)] = std::move(lengths);
}

template <class T>
Var<T> Session<T>::shaped(const Var<T>& x, const Lengths<T>& lengths, bool broadcasts) {
  Shaped<T> module;
  module.broadcasts = broadcasts;
  Vars<T> inputs{x};
  for (const auto& [size, of, axis] : lengths) {
    if (size != any) {
      module.sizes.push_back(static_cast<std::int64_t>(size));
      continue;
    }
    if (inputs.back() != of) inputs.push_back(of);
    module.sizes.push_back(Shaped<T>::size_at(inputs.size() - 1, axis));
  }
  Var<T> result = module(inputs);
  lengths_[key_of_var(result)] = lengths;
  return result;
}

template <class T>
Var<T> Session<T>::filled(T value, const Lengths<T>& lengths) {
  return stretched(graph.constant(value), lengths);
}

template <class T>
Var<T> Session<T>::outline(const Lengths<T>& lengths) {
  return filled(0, inserted(lengths, lengths.size(), {0}));
}

template <class T>
Var<T> Session<T>::sum(const Var<T>& a, const Var<T>& b) {
  if (!a || !b) return a ? a : b;
  Var<T> total = a + b;
  sums_.insert(output_of(total).node);
  note_like(total, a);
  return total;
}

template class Session<float>;
template class Session<double>;

}  // namespace tickgraph::detail
