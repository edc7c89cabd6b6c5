#include "tickgraph/transform/edit.hpp"

#include <algorithm>
#include <unordered_set>

#include "graph/order.hpp"
#include "transform/edit_plan.hpp"
#include "transform/handles.hpp"

namespace tickgraph {
namespace detail {
namespace {

/// Carries out a plan in two stages. The first can fail, and only adds nodes: a stand-in for each
/// that gets another module or other declared shapes. The second only moves pointers, and
/// allocates nothing.
template <class T>
class Editor {
 public:
  Editor(Engine<T>& engine, EditPlan<T>& plan) : engine_(engine), plan_(plan) {}

  void run() {
    try {
      withdraw_names();
      typename Engine<T>::Transaction transaction(engine_);
      for (Node<T>* node : plan_.kept) stand_in_if_needed(*node);
      check_delays();
      check_flat_vector();
      retired_ = in_order<T>(engine_.nodes);
      std::erase_if(retired_, [&](Node<T>* node) { return current(node) == node; });
      transaction.commit_untold();
    } catch (...) {
      for (auto& name : withdrawn_) engine_.weights.reinstate(std::move(name));
      throw;
    }
    switch_over();
  }

 private:
  Node<T>* current(Node<T>* node) const {
    const auto found = stand_ins_.find(node);
    return found == stand_ins_.end() ? node : found->second;
  }

  /// What the reader will read in place of `output`.
  Output<T> future(const Node<T>& reader, Output<T> output) const {
    if (!plan_.prunes(reader)) output = plan_.redirected(output);
    return {current(output.node), output.index};
  }

  // A new module may take the names of the weights that leave with the old one.
  void withdraw_names() {
    const auto leaves = [&](const Node<T>* reader) {
      return plan_.prunes(*reader) || plan_.swapped(*reader) != nullptr;
    };
    for (const auto& use : engine_.weights.uses()) {
      if (!std::ranges::all_of(use->readers, leaves)) continue;
      auto& name = withdrawn_.emplace_back();
      name = engine_.weights.withdraw(*use);
    }
  }

  AnyModule<T> new_module(const Node<T>& node) const {
    const AnyModule<T>* module = plan_.swapped(node);
    if (module == nullptr) return node.module;
    const auto clashes = [&](const NamedWeight<T>& own) {
      const WeightUse<T>* use = engine_.weights.find(node.module.name() + '.' + own.name);
      return use != nullptr && use->weight() != own.weight;
    };
    const bool inherits =
        module->name().empty() && std::ranges::none_of(module->weights(), clashes);
    return inherits ? module->named(node.module.name()) : *module;
  }

  void stand_in_if_needed(Node<T>& node) {
    bool needed = plan_.swapped(node) != nullptr;
    inputs_.clear();
    for (std::size_t i = 0; i < node.call.input_count; ++i) {
      inputs_.push_back(future(node, node.input(i)));
      needed = needed || declared_shape(inputs_[i].slot()) != declared_shape(node.input(i).slot());
    }
    if (!needed) return;
    Node<T>& stand_in = engine_.add_module(new_module(node), inputs_, node.call.mode);
    if (stand_in.call.output_count != node.call.output_count) {
      throw Error(place_of(stand_in.module), ": the number of outputs must stay ",
                  node.call.output_count, ", got ", stand_in.call.output_count);
    }
    for (std::uint32_t i = 0; i < node.call.output_count; ++i) {
      engine_.differentiator.track({&stand_in, i}, node.outputs()[i].tracked);
    }
    stand_ins_.emplace(&node, &stand_in);
  }

  void check_delays() const {
    for (const auto& delay : engine_.clock.delays()) {
      if (delay->source.node == nullptr || plan_.prunes(delay->node())) continue;
      engine_.clock.check_feed(delay->node(), future(delay->node(), delay->source));
    }
  }

  void check_flat_vector() const {
    if (engine_.weights.flat_lock.expired()) return;
    const auto stays = [&](Node<T>* node) { return !plan_.prunes(*node) && current(node) == node; };
    std::unordered_set<const void*> staying;
    for (const auto& use : engine_.weights.uses()) {
      if (std::ranges::any_of(use->readers, stays)) staying.insert(&use->state());
    }
    for (const auto& use : engine_.weights.uses()) {
      if (!use->state().is_parameter || staying.contains(&use->state())) continue;
      throw Error(
          "the edit would remove parameter '", use->name,
          "', but the graph's flat vector is in use; drop its handles and optimizers first");
    }
  }

  bool reads_a_change(Node<T>& node) const {
    for (std::size_t i = 0; i < node.call.input_count; ++i) {
      if (future(node, node.input(i)) != node.input(i)) return true;
    }
    return false;
  }

  void rewire(Node<T>& node) {
    if (node.kind == NodeKind::delay) {
      Output<T>& source = engine_.clock.delay(node).source;
      if (source.node != nullptr) source = future(node, source);
      return;
    }
    if (!reads_a_change(node)) return;
    node.disconnect();
    for (std::size_t i = 0; i < node.call.input_count; ++i) {
      engine_.evaluator.note_unread(*node.input(i).node);
      node.set_input(i, future(node, node.input(i)));
    }
    node.connect();
    node.needs_setup = true;
    engine_.evaluator.invalidate(node);
  }

  // With the id, the stand-in takes over every Var of the node.
  void take_over(Node<T>& node, Node<T>& stand_in) {
    std::swap(engine_.nodes[node.id], engine_.nodes[stand_in.id]);
    std::swap(node.id, stand_in.id);
    for (std::uint32_t i = 0; i < node.call.output_count; ++i) {
      engine_.names.move({&node, i}, {&stand_in, i});
    }
    if (node.call.draws_noise && stand_in.call.draws_noise) {
      std::swap(stand_in.call.seed, node.call.seed);
      stand_in.call.draws = node.call.draws;
    }
  }

  void remove(const std::vector<Node<T>*>& producers_first) {
    for (std::size_t i = producers_first.size(); i-- > 0;) engine_.remove(*producers_first[i]);
  }

  void switch_over() {
    NodeChange<T>& change = plan_.change;
    for (const auto& [old, replacement] : plan_.replacements) {
      if (plan_.prunes(*old.node) && engine_.names.of(replacement).empty()) {
        engine_.names.move(old, replacement);
      }
    }
    // Backwards, since lists of consumers start with the newest.
    for (std::size_t i = plan_.kept.size(); i-- > 0;) {
      if (current(plan_.kept[i]) == plan_.kept[i]) rewire(*plan_.kept[i]);
    }
    for (Node<T>* node : change.pruned) rewire(*node);
    for (Node<T>*& node : change.rewired) node = current(node);
    for (Node<T>* node : retired_) take_over(*node, *current(node));
    for (Node<T>*& node : plan_.kept) node = current(node);
    engine_.weights.reorder(plan_.kept);
    remove(retired_);
    ++engine_.edits;
    engine_.evaluator.note_change();
    engine_.announce(change);
    remove(change.pruned);
  }

  Engine<T>& engine_;
  EditPlan<T>& plan_;
  std::vector<typename WeightTable<T>::Withdrawn> withdrawn_;
  std::vector<Node<T>*> retired_;  ///< Those with stand-ins, producers first.
  std::unordered_map<const Node<T>*, Node<T>*> stand_ins_;
  std::vector<Output<T>> inputs_;
};

}  // namespace
}  // namespace detail

template <class T>
Edit<T>& Edit<T>::replace(const Var<T>& old, const Var<T>& replacement) {
  replacements_.emplace_back(old, replacement);
  return *this;
}

template <class T>
Edit<T>& Edit<T>::swap_module(const Var<T>& var, AnyModule<T> module) {
  swaps_.emplace_back(var, std::move(module));
  return *this;
}

template <class T>
void Edit<T>::commit() {
  detail::Engine<T>& engine = detail::engine_of(graph_);
  engine.evaluator.check_idle();
  detail::EditPlan<T> plan(engine);
  const auto swaps = std::exchange(swaps_, {});
  for (const auto& [old, replacement] : std::exchange(replacements_, {})) {
    plan.replace(output_of(engine, old), output_of(engine, replacement));
  }
  for (const auto& [var, module] : swaps) {
    plan.swap(*output_of(engine, var).node, module);
  }
  plan.complete();
  if (plan.change.rewired.empty() && plan.change.pruned.empty()) return;
  engine.review(plan.change);
  detail::Editor<T>(engine, plan).run();
}

template class Edit<float>;
template class Edit<double>;

}  // namespace tickgraph
