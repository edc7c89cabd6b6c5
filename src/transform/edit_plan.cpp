#include "transform/edit_plan.hpp"

#include <algorithm>
#include <limits>

#include "transform/handles.hpp"

namespace tickgraph::detail {
namespace {

/// Goes from `pending` to what they read, through delays too, for as long as `enter(node)` agrees.
template <class T, class Through, class Enter>
void walk_upstream(const Engine<T>& engine, std::vector<Node<T>*> pending, const Through& through,
                   const Enter& enter) {
  while (!pending.empty()) {
    Node<T>& node = *pending.back();
    pending.pop_back();
    if (!enter(node)) continue;
    for (const Output<T> read : read_by(engine, node)) pending.push_back(through(read).node);
  }
}

/// Calls `visit(reader, edge, output)` for the reads of a node's outputs until it returns true,
/// and says whether it did. A delay reads without an edge.
template <class T, class Visit>
bool any_read(const Engine<T>& engine, Node<T>& node, const Visit& visit) {
  for (Edge<T>* edge = node.consumers; edge != nullptr; edge = edge->next) {
    if (visit(edge->consumer, edge, edge->read())) return true;
  }
  return std::ranges::any_of(engine.clock.fed_by(node), [&](const Delay<T>* delay) {
    return visit(&delay->node(), nullptr, delay->source);
  });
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
const AnyModule<T>* EditPlan<T>::swapped(Node<T>& node) const {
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

// Only what a replaced Var needed can be pruned. The search stops at what plainly stays: anchors,
// and what the replacements read, followed as far back as the replaced nodes lie.
template <class T>
std::vector<Node<T>*> EditPlan<T>::at_risk() const {
  std::vector<Node<T>*> replaced;
  std::vector<Node<T>*> replacing;
  std::uint64_t earliest = std::numeric_limits<std::uint64_t>::max();
  for (const auto& [old, replacement] : replacements) {
    replaced.push_back(old.node);
    replacing.push_back(replacement.node);
    earliest = std::min(earliest, ranking.before(old.node));
  }
  NodeSet seen;
  walk_upstream(
      engine_, replacing, [&](Output<T> read) { return redirected(read); },
      [&](Node<T>& node) { return seen.insert(&node).second && ranking.before(&node) > earliest; });
  std::vector<Node<T>*> found;
  walk_upstream(engine_, replaced, std::identity(), [&](Node<T>& node) {
    if (!seen.insert(&node).second || is_anchored(node)) return false;
    found.push_back(&node);
    return true;
  });
  return found;
}

template <class T>
void EditPlan<T>::find_pruned() {
  change.pruned = at_risk();
  pruned_.insert(change.pruned.begin(), change.pruned.end());
  const auto keeps = [&](Node<T>* reader, Edge<T>* /*edge*/, Output<T> read) {
    return !prunes(*reader) && redirected(read) == read;
  };
  std::vector<Node<T>*> needed;
  for (Node<T>* node : change.pruned) {
    if (any_read(engine_, *node, keeps)) needed.push_back(node);
  }
  walk_upstream(
      engine_, needed, [&](Output<T> read) { return redirected(read); },
      [&](Node<T>& node) { return pruned_.erase(&node) != 0; });
  std::erase_if(change.pruned, [&](Node<T>* node) { return !prunes(*node); });
  std::ranges::sort(change.pruned, {}, [&](Node<T>* node) { return ranking.before(node); });
}

template <class T>
void EditPlan<T>::find_reads() {
  const auto note = [&](Node<T>* reader, Edge<T>* edge, Output<T> read) {
    if (!prunes(*reader) && redirected(read) != read)
      reads.push_back({reader, edge, redirected(read)});
    return false;
  };
  NodeSet searched;
  for (const auto& [old, replacement] : replacements) {
    if (searched.insert(old.node).second) any_read(engine_, *old.node, note);
  }
  std::ranges::sort(reads, {}, [&](const Read& read) {
    return std::pair(ranking.before(read.reader), read.edge == nullptr ? 0 : read.edge->index());
  });
}

template <class T>
void EditPlan<T>::complete() {
  find_pruned();
  find_reads();
  const auto new_producer = [&](Node<T>& node, std::size_t input) {
    return (prunes(node) ? node.input(input) : redirected(node.input(input))).node;
  };
  for (const auto& [reader, edge, replacement] : reads) {
    if (edge != nullptr) ranking.put_before(replacement.node, reader, new_producer);
    change.rewired.push_back(reader);
  }
  for (const auto& [node, module] : swaps_) {
    if (!prunes(*node)) change.rewired.push_back(node);
  }
  std::ranges::sort(change.rewired, {},
                    [&](Node<T>* node) { return std::pair(ranking.after(node), node->id); });
  change.rewired.erase(std::ranges::unique(change.rewired).begin(), change.rewired.end());
}

template class EditPlan<float>;
template class EditPlan<double>;

}  // namespace tickgraph::detail
