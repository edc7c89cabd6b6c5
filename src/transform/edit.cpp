#include "tickgraph/transform/edit.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_set>

#include "graph/access.hpp"
#include "transform/edit_derivatives.hpp"
#include "transform/edit_plan.hpp"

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

  void run(typename Engine<T>::Transaction& transaction) {
    const std::size_t first_stand_in = engine_.nodes.size();
    guard_.check_wiring();
    withdraw_names();
    add_stand_ins();
    check_delays();
    check_flat_vector();
    transaction.commit_untold();
    withdrawn_.clear();
    switch_over();
    engine_.forget_ids(first_stand_in);
  }

  /// Follows a failure, once the stand-ins are gone.
  void reinstate_names() {
    for (auto& name : withdrawn_) engine_.weights.reinstate(std::move(name));
  }

 private:
  Node<T>* current(Node<T>* node) const {
    const auto found = stand_ins_.find(node);
    return found == stand_ins_.end() ? node : found->second;
  }

  /// What a node that stays will read in place of `output`.
  Output<T> future(Output<T> output) const {
    output = plan_.redirected(output);
    return {current(output.node), output.index};
  }

  /// The weights that no node reads but those that are pruned, and these.
  std::vector<WeightUse<T>*> leaving_with(std::vector<Node<T>*> nodes) const {
    nodes.insert(nodes.end(), plan_.change.pruned.begin(), plan_.change.pruned.end());
    std::unordered_map<const WeightUse<T>*, std::size_t> readers;
    std::vector<WeightUse<T>*> leaving;
    for (const Node<T>* node : nodes) {
      for (WeightUse<T>* use : node->weight_uses()) {
        if (++readers[use] == use->readers.size()) leaving.push_back(use);
      }
    }
    return leaving;
  }

  // A new module may take the names of the weights that leave with the old one.
  void withdraw_names() {
    std::vector<Node<T>*> swapped = plan_.change.rewired;
    std::erase_if(swapped, [&](Node<T>* node) { return plan_.swapped(*node) == nullptr; });
    for (WeightUse<T>* use : leaving_with(swapped)) {
      auto& name = withdrawn_.emplace_back();
      name = engine_.weights.withdraw(*use);
    }
  }

  AnyModule<T> new_module(Node<T>& node) const {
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

  // It goes downstream from the changes for as long as shapes change, producers first.
  void add_stand_ins() {
    std::map<std::pair<std::uint64_t, std::uint32_t>, Node<T>*> pending;
    const auto visit = [&](Node<T>* node) {
      pending[{plan_.ranking.after(node), node->id}] = node;
    };
    const auto visit_if_reshaped = [&](const Edge<T>& edge) {
      if (declared_shape(future(edge.read()).slot()) != declared_shape(edge.read().slot()))
        visit(edge.consumer);
    };
    for (Node<T>* node : plan_.change.rewired) {
      if (plan_.swapped(*node) != nullptr) visit(node);
    }
    std::unordered_multimap<const Node<T>*, const Edge<T>*> new_consumers;
    for (const auto& [reader, edge, replacement] : plan_.reads) {
      if (edge == nullptr) continue;
      new_consumers.emplace(replacement.node, edge);
      visit_if_reshaped(*edge);
    }
    while (!pending.empty()) {
      Node<T>& node = *pending.extract(pending.begin()).mapped();
      if (!stand_in_if_needed(node)) continue;
      for (const Edge<T>* edge = node.consumers; edge != nullptr; edge = edge->next) {
        const bool stays = plan_.redirected(edge->read()) == edge->read();
        if (stays && !plan_.prunes(*edge->consumer)) visit_if_reshaped(*edge);
      }
      const auto [first, last] = new_consumers.equal_range(&node);
      std::for_each(first, last, [&](const auto& entry) { visit_if_reshaped(*entry.second); });
    }
  }

  bool stand_in_if_needed(Node<T>& node) {
    bool needed = plan_.swapped(node) != nullptr;
    inputs_.clear();
    for (std::size_t i = 0; i < node.call.input_count; ++i) {
      inputs_.push_back(future(node.input(i)));
      needed = needed || declared_shape(inputs_[i].slot()) != declared_shape(node.input(i).slot());
    }
    if (!needed) return false;
    Node<T>& stand_in = engine_.add_module(new_module(node), inputs_, node.call.mode);
    if (stand_in.call.output_count != node.call.output_count) {
      throw Error(place_of(stand_in.module), ": the number of outputs must stay ",
                  node.call.output_count, ", got ", stand_in.call.output_count);
    }
    for (std::uint32_t i = 0; i < node.call.output_count; ++i) {
      engine_.differentiator.track({&stand_in, i}, node.outputs()[i].tracked);
    }
    guard_.check_stand_in(node, stand_in);
    engine_.give_roles(stand_in, node.roles);
    stand_ins_.emplace(&node, &stand_in);
    retired_.push_back(&node);
    return true;
  }

  void check_delays() const {
    const auto check = [&](Node<T>& delay) {
      if (!plan_.prunes(delay)) engine_.clock.check_feed(delay, future(engine_.source_of(delay)));
    };
    for (const auto& [reader, edge, replacement] : plan_.reads) {
      if (edge == nullptr) check(*reader);
    }
    for (const Node<T>* node : retired_) {
      for (const Delay<T>* delay : engine_.clock.fed_by(*node)) check(delay->node());
    }
  }

  void check_flat_vector() const {
    if (engine_.weights.flat_lock.expired()) return;
    const std::vector<WeightUse<T>*> leaving = leaving_with(retired_);
    const std::unordered_set<const WeightUse<T>*> leaves(leaving.begin(), leaving.end());
    const auto stays = [&](const WeightUse<T>& use) { return !leaves.contains(&use); };
    std::unordered_set<const void*> checked;
    for (const WeightUse<T>* use : leaving) {
      if (!use->state().is_parameter || !checked.insert(&use->state()).second) continue;
      if (engine_.weights.any_use_of(use->state(), stays)) continue;
      throw Error(
          "the edit would remove parameter '", use->name,
          "', but the graph's flat vector is in use; drop its handles and optimizers first");
    }
  }

  void rewire(Edge<T>& edge, Output<T> output) {
    edge.disconnect();
    engine_.evaluator.note_unread(*edge.producer);
    edge.consumer->set_input(edge.index(), output);
    edge.connect();
    edge.consumer->needs_setup = true;
    engine_.evaluator.invalidate(*edge.consumer);
  }

  void hand_over_readers(Node<T>& node, Node<T>& stand_in) {
    while (Edge<T>* edge = node.consumers) rewire(*edge, {&stand_in, edge->read().index});
    while (!engine_.clock.fed_by(node).empty()) {
      const Delay<T>& delay = *engine_.clock.fed_by(node).front();
      engine_.clock.feed(delay.node(), {&stand_in, delay.source.index});
    }
  }

  // With the id, the stand-in takes over every Var of the node.
  void take_over(Node<T>& node, Node<T>& stand_in) {
    hand_over_readers(node, stand_in);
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
    for (const auto& [reader, edge, replacement] : plan_.reads) {
      edge != nullptr ? rewire(*edge, replacement) : engine_.clock.feed(*reader, replacement);
    }
    for (Node<T>*& node : change.rewired) node = current(node);
    for (Node<T>* node : retired_) take_over(*node, *current(node));
    plan_.ranking.commit();
    remove(retired_);
    ++engine_.edits;
    engine_.evaluator.note_change();
    engine_.announce(change);
    remove(change.pruned);
  }

  Engine<T>& engine_;
  EditPlan<T>& plan_;
  const DerivativeGuard<T> guard_{engine_, plan_};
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
  engine.evaluator.refuse_in_trial("an edit");
  const auto swaps = std::exchange(swaps_, {});
  const auto replacements = std::exchange(replacements_, {});
  // It comes first, since it may give the nodes new ids.
  std::optional<typename detail::Engine<T>::Transaction> transaction(std::in_place, engine);
  detail::EditPlan<T> plan(engine);
  for (const auto& [old, replacement] : replacements) {
    plan.replace(output_of(engine, old), output_of(engine, replacement));
  }
  for (const auto& [var, module] : swaps) {
    plan.swap(*output_of(engine, var).node, module);
  }
  plan.complete();
  if (plan.change.rewired.empty() && plan.change.pruned.empty()) return;
  engine.review(plan.change);
  detail::Editor<T> editor(engine, plan);
  try {
    editor.run(*transaction);
  } catch (...) {
    transaction.reset();
    editor.reinstate_names();
    throw;
  }
}

template class Edit<float>;
template class Edit<double>;

}  // namespace tickgraph
