#pragma once

// A derivative's nodes were made for the modules and the wiring that the graph had then. These
// checks refuse the edits after which they would no longer be its derivative.

#include <algorithm>
#include <unordered_set>
#include <vector>

#include "transform/edit_plan.hpp"

namespace tickgraph::detail {

template <class T>
class DerivativeGuard {
 public:
  DerivativeGuard(const Engine<T>& engine, const EditPlan<T>& plan)
      : engine_(engine), plan_(plan) {}

  /// Throws if the new wiring changes what lies between a variable and its result.
  void check_wiring() const {
    if (!active_) return;
    for (const auto& [old, replacement] : plan_.replacements) {
      if (has(*old.node, Roles::variable | Roles::passed)) refuse(*old.node);
    }
    std::vector<Node<T>*> readers;
    std::vector<Node<T>*> sources;
    for (const auto& [reader, edge, replacement] : plan_.reads) {
      if (edge == nullptr || !erased(reader->module).passes_gradient(edge->index())) continue;
      readers.push_back(reader);
      sources.push_back(replacement.node);
    }
    check_path(sources, readers);
  }

  /// Throws if the node must not get this stand-in, which has a new module or new shapes.
  void check_stand_in(Node<T>& node, Node<T>& stand_in) const {
    if (!active_) return;
    const auto shapes = [](const Slot<T>& slot) { return declared_shape(slot); };
    const bool reshaped =
        !std::ranges::equal(node.outputs(), stand_in.outputs(), {}, shapes, shapes);
    if (has(node, Roles::passed | Roles::derivative) || (reshaped && node.roles != 0)) refuse(node);
    std::vector<Node<T>*> sources;
    for (std::size_t i = 0; i < node.call.input_count; ++i) {
      if (erased(stand_in.module).passes_gradient(i) && !erased(node.module).passes_gradient(i))
        sources.push_back(stand_in.edges()[i].producer);
    }
    check_path(sources, {&node});
    if (uses_variable(stand_in)) check_readers({&node});
  }

 private:
  static bool has(const Node<T>& node, unsigned roles) { return (node.roles & roles) != 0; }

  /// Whether a derivative is taken by one of its parameters.
  bool uses_variable(Node<T>& node) const {
    const auto is_variable = [](const WeightUse<T>& use) {
      return std::ranges::any_of(use.readers, [](const Node<T>* reader) {
        return reader->kind == NodeKind::parameter && has(*reader, Roles::variable);
      });
    };
    return std::ranges::any_of(node.weight_uses(), [&](const WeightUse<T>* use) {
      return engine_.weights.any_use_of(use->state(), is_variable);
    });
  }

  /// Throws if gradients from these readers to these sources would change a derivative.
  void check_path(const std::vector<Node<T>*>& sources,
                  const std::vector<Node<T>*>& readers) const {
    const auto varies = [&](Node<T>& node) {
      return has(node, Roles::variable) || uses_variable(node);
    };
    if (find(sources, varies, false) != nullptr) check_readers(readers);
  }

  void check_readers(const std::vector<Node<T>*>& readers) const {
    const auto is_passed = [](const Node<T>& node) { return has(node, Roles::passed); };
    if (const Node<T>* passed = find(readers, is_passed, true)) refuse(*passed);
  }

  [[noreturn]] void refuse(const Node<T>& node) const {
    throw Error("the edit would leave a derivative untrue, since that involves ",
                engine_.names.place({engine_.nodes[node.id].get()}),
                "; edit the graph first, and take the derivative afterwards");
  }

  /// A node that is wanted among these, or upstream or downstream of them.
  static const Node<T>* find(std::vector<Node<T>*> pending, const auto& is_wanted,
                             bool downstream) {
    std::unordered_set<const Node<T>*> seen;
    while (!pending.empty()) {
      Node<T>& node = *pending.back();
      pending.pop_back();
      if (!seen.insert(&node).second) continue;
      if (is_wanted(node)) return &node;
      for (Edge<T>* edge = node.consumers; downstream && edge != nullptr; edge = edge->next)
        pending.push_back(edge->consumer);
      for (std::size_t i = 0; !downstream && i < node.call.input_count; ++i) {
        if (erased(node.module).passes_gradient(i)) pending.push_back(node.edges()[i].producer);
      }
    }
    return nullptr;
  }

  const Engine<T>& engine_;
  const EditPlan<T>& plan_;

  /// Some derivative outlasts the edit.
  bool active_ = std::cmp_greater(
      engine_.derivative_nodes, std::ranges::count_if(plan_.change.pruned, [](const Node<T>* node) {
        return has(*node, Roles::derivative);
      }));
};

}  // namespace tickgraph::detail
