#include "transform/edit_plan.hpp"

#include <algorithm>

#include "graph/order.hpp"
#include "transform/handles.hpp"

namespace tickgraph::detail {
namespace {

/// By id: whether a node is among `pending`, or is read by one that is, through delays too.
template <class T, class Through>
std::vector<bool> upstream_of(const Engine<T>& engine, std::vector<Node<T>*> pending,
                              Through&& through) {
  std::vector<bool> reached(engine.nodes.size());
  while (!pending.empty()) {
    Node<T>& node = *pending.back();
    pending.pop_back();
    if (reached[node.id]) continue;
    reached[node.id] = true;
    for (const Output<T> read : read_by(engine, node)) pending.push_back(through(read).node);
  }
  return reached;
}

}  // namespace

template <class T>
void EditPlan<T>::replace(Output<T> old, Output<T> replacement) {
  if (old == replacement) return;
  if (!redirections_.emplace(&old.slot(), replacement).second) {
    throw Error(engine_.names.place(old), " is replaced twice in one edit");
  }
  replacements.emplace_back(old, replacement);
}

template <class T>
void EditPlan<T>::swap(Node<T>& node, const AnyModule<T>& module) {
  if (!node.module) throw Error(engine_.names.place({&node}), " has no module to swap");
  if (!module) throw Error(place_of(node.module), " cannot be swapped for an empty AnyModule");
  if (!swaps_.emplace(&node, module).second) {
    throw Error(place_of(node.module), " is swapped twice in one edit");
  }
}

template <class T>
Output<T> EditPlan<T>::redirected(Output<T> output) const {
  const auto found = redirections_.find(&output.slot());
  return found == redirections_.end() ? output : found->second;
}

template <class T>
const AnyModule<T>* EditPlan<T>::swapped(const Node<T>& node) const {
  const auto found = swaps_.find(&node);
  return found == swaps_.end() ? nullptr : &found->second;
}

template <class T>
bool EditPlan<T>::is_anchored(Node<T>& node) const {
  for (std::uint32_t i = 0; i < node.call.output_count; ++i) {
    const Output<T> output{&node, i};
    if (!engine_.names.of(output).empty() && redirected(output) == output) return true;
  }
  return node.kind == NodeKind::input;
}

// Only what a replaced Var needed can be pruned, and of that only what nothing else will need.
template <class T>
void EditPlan<T>::find_pruned() {
  std::vector<Node<T>*> replaced;
  std::vector<Node<T>*> roots;
  for (const auto& [old, replacement] : replacements) {
    replaced.push_back(old.node);
    roots.push_back(replacement.node);
  }
  const std::vector<bool> at_risk = upstream_of(engine_, replaced, std::identity());
  for (const auto& node : engine_.nodes) {
    if (node && (!at_risk[node->id] || is_anchored(*node))) roots.push_back(node.get());
  }
  pruned_ = upstream_of(engine_, roots, [&](Output<T> read) { return redirected(read); });
  pruned_.flip();
  for (Node<T>* node : in_order<T>(engine_.nodes)) {
    if (prunes(*node)) change.pruned.push_back(node);
  }
}

template <class T>
void EditPlan<T>::complete() {
  if (!replacements.empty()) find_pruned();
  kept = in_order<T>(
      engine_.nodes, [&](const Node<T>& node) { return !prunes(node); },
      [&](Node<T>& node, std::size_t input) { return redirected(node.input(input)).node; });
  const auto is_replaced = [&](Output<T> read) { return redirected(read) != read; };
  for (Node<T>* node : kept) {
    if (swapped(*node) != nullptr || std::ranges::any_of(read_by(engine_, *node), is_replaced)) {
      change.rewired.push_back(node);
    }
  }
}

template class EditPlan<float>;
template class EditPlan<double>;

}  // namespace tickgraph::detail
