#include "graph/engine.hpp"

#include <limits>
#include <unordered_set>
#include <utility>

#include "graph/order.hpp"

namespace tickgraph::detail {
namespace {

/// Runs a module's first setup, on its inputs' shapes as they were declared.
template <class T>
void first_setup(const AnyModule<T>& module, std::span<const Output<T>> inputs, Call<T>& call,
                 Needs<T>& needs) {
  std::vector<Slot<T>> slots(inputs.size());
  std::vector<Slot<T>*> pointers(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    slots[i].shape = declared_shape(inputs[i].slot());
    pointers[i] = &slots[i];
  }
  call.inputs = pointers.data();
  call.input_count = static_cast<std::uint32_t>(inputs.size());
  needs.source = nullptr;
  run_setup(module, call, needs);
  call.inputs = nullptr;
}

}  // namespace

template <class T>
Engine<T>::Transaction::Transaction(Engine& engine)
    : engine_(engine),
      first_id_(engine.open_transaction()),
      new_weights_(engine.new_weights_.size()) {}

template <class T>
std::size_t Engine<T>::open_transaction() {
  evaluator.check_idle();
  evaluator.refuse_in_trial("an edit");
  if (open_transactions_ == 0 && 2 * gaps_ > nodes.size()) {
    evaluator.forget_rows();
    serials.close_gaps(nodes);
    ranks.clear();
    gaps_ = 0;
  }
  ++open_transactions_;
  return nodes.size();
}

template <class T>
Engine<T>::Transaction::~Transaction() {
  auto& new_weights = engine_.new_weights_;
  if (!committed_) {
    for (std::size_t id = engine_.nodes.size(); id-- > first_id_;) {
      if (engine_.nodes[id]) engine_.remove(*engine_.nodes[id]);
    }
    for (; new_weights.size() > new_weights_; new_weights.pop_back()) {
      WeightState<T>& state = state_of(new_weights.back().weight);
      // Another graph may have begun to use it meanwhile.
      if (state.watchers != nullptr) continue;
      state.name.clear();
      if (new_weights.back().was_ready) continue;
      state.storage.reset();
      state.gradient = nullptr;
    }
  }
  if (--engine_.open_transactions_ == 0) new_weights.clear();
}

template <class T>
void Engine<T>::Transaction::commit() {
  if (engine_.listeners.empty() || engine_.open_transactions_ > 1) {
    commit_untold();
    return;
  }
  NodeChange<T> change;
  for (std::size_t id = first_id_; id < engine_.nodes.size(); ++id) {
    if (engine_.nodes[id]) change.added.push_back(engine_.nodes[id].get());
  }
  engine_.review(change);
  commit_untold();
  engine_.announce(change);
}

// By index, since a listener may attach another.
template <class T>
void Engine<T>::review(const NodeChange<T>& change) {
  const typename Evaluator<T>::Running running(evaluator);
  for (std::size_t i = 0; i < listeners.size(); ++i) listeners[i]->review(change);
}

template <class T>
void Engine<T>::announce(const NodeChange<T>& change) {
  const typename Evaluator<T>::Running running(evaluator);
  for (std::size_t i = 0; i < listeners.size(); ++i) listeners[i]->changed(change);
}

template <class T>
void Engine<T>::feed(Node<T>& delay, Output<T> source) {
  evaluator.check_idle();
  evaluator.refuse_in_trial("an edit");
  clock.check_feed(delay, source);
  // Within a transaction the delay is new, and is told of as such.
  const bool told = !listeners.empty() && open_transactions_ == 0;
  if (told) review({.rewired = {&delay}});
  clock.feed(delay, source);
  if (told) announce({.rewired = {&delay}});
}

template <class T>
Node<T>& Engine<T>::adopt(typename Node<T>::Pointer node) {
  if (const std::size_t made = serials.of(nodes.size());
      made == std::numeric_limits<std::uint32_t>::max()) {
    throw Error("a graph can have at most ", made, " nodes, counting those that were removed");
  }
  node->id = static_cast<std::uint32_t>(nodes.size());
  node->call.environment = &evaluator.environment;
  Node<T>& adopted = *nodes.emplace_back(std::move(node));
  for (Edge<T>& edge : adopted.edges()) edge.connect();
  return adopted;
}

template <class T>
Node<T>& Engine<T>::add_source(NodeKind kind, const std::string& name, const Shape& shape) {
  Node<T>& node = adopt(Node<T>::make(kind, {}, {&shape, 1}));
  node.valid = kind != NodeKind::input;
  names.give({&node}, name);
  return node;
}

template <class T>
Node<T>& Engine<T>::add_input(const std::string& name, const Shape& shape) {
  Transaction transaction(*this);
  Node<T>& node = add_source(NodeKind::input, name, shape);
  transaction.commit();
  return node;
}

template <class T>
Node<T>& Engine<T>::add_constant(const ArrayRef<T>& values) {
  Transaction transaction(*this);
  Node<T>& node = add_source(NodeKind::constant, {}, values.shape());
  store(node, values, values.shape());
  transaction.commit();
  return node;
}

template <class T>
Node<T>& Engine<T>::add_parameter(const std::string& weight_name, const Parameter<T>& parameter) {
  Transaction transaction(*this);
  weights.check({weight_name, parameter});
  Node<T>& node = add_source(NodeKind::parameter, {}, parameter.shape());
  WeightState<T>& state = state_of(parameter);
  node.outputs()[0].data = state.data;
  if (state.name.empty()) {
    new_weights_.push_back({parameter, true});
    state.name = weight_name;
    state.seed = seed.derive(weight_name);
  }
  weights.add(node, {weight_name, parameter});
  transaction.commit();
  return node;
}

template <class T>
Node<T>& Engine<T>::add_delay(const std::string& name, const Shape& shape,
                              const ArrayRef<T>& initial, std::size_t steps, bool window) {
  if (steps == 0 || steps == any) throw Error("a delay needs at least 1 step, got ", Size(steps));
  if (window && shape.rank() == 0)
    throw Error("a window's steps need a first axis, got shape ", shape);
  Transaction transaction(*this);
  Node<T>& node = add_source(NodeKind::delay, name, window ? with_axis(shape, 0, steps) : shape);
  clock.add(node, initial, steps, window);
  transaction.commit();
  return node;
}

template <class T>
Node<T>& Engine<T>::add_module(AnyModule<T> module, std::span<const Output<T>> inputs, Mode mode) {
  if (!module) throw Error("an empty AnyModule cannot be applied");
  Transaction transaction(*this);
  std::vector<NamedWeight<T>> own = module.weights();
  if (!own.empty() && module.name().empty()) erased(module).rename(weights.module_name(own));
  for (NamedWeight<T>& named : own) {
    named.name = module.name() + '.' + named.name;
    try {
      weights.check(named);
    } catch (...) {
      rethrow_at(place_of(module));
    }
    if (named.weight.name().empty()) new_weights_.push_back({named.weight, named.weight.ready()});
  }

  Call<T> first;
  first.environment = &evaluator.environment;
  first.mode = mode;
  first_setup(module, inputs, first, evaluator.needs);
  create_weights(module, evaluator.needs, seed);
  evaluator.needs.new_weights.clear();

  Node<T>& node = adopt(Node<T>::make(NodeKind::module, inputs, evaluator.needs.outputs));
  node.module = std::move(module);
  node.call.local = std::move(first.local);
  node.call.mode = mode;
  node.call.read_mode = first.read_mode;
  node.call.draws_noise = erased(node.module).draws_noise();
  evaluator.add(node);
  if (node.call.draws_noise) node.call.seed = noise_seeds.take(seed.derive(node.module.name()));
  for (const NamedWeight<T>& named : own) weights.add(node, named);
  transaction.commit();
  return node;
}

template <class T>
void Engine<T>::remove(Node<T>& node) {
  for (Edge<T>& edge : node.edges()) edge.disconnect();
  evaluator.forget(node);
  give_roles(node, 0);
  if (node.call.draws_noise) noise_seeds.give_back(node.call.seed);
  if (node.weights) names.untried_prefixes.clear();
  weights.forget(node);
  clock.forget(node);
  for (std::uint32_t i = 0; i < node.call.output_count; ++i) {
    names.give({&node, i}, {});
    differentiator.track({&node, i}, false);
  }
  nodes[node.id].reset();
  ++gaps_;
}

template <class T>
void Engine<T>::forget_ids(std::size_t first) {
  gaps_ -= nodes.size() - first;
  nodes.resize(first);
}

template <class T>
std::vector<WeightUse<T>*> Engine<T>::weights_in_order() const {
  std::vector<WeightUse<T>*> ordered;
  if (edits == 0) {
    for (const auto& use : weights.uses()) ordered.push_back(use.get());
    return ordered;
  }
  std::unordered_set<const WeightUse<T>*> seen;
  for (const Node<T>* node : in_order<T>(nodes)) {
    for (WeightUse<T>* use : node->weight_uses()) {
      if (seen.insert(use).second) ordered.push_back(use);
    }
  }
  return ordered;
}

template <class T>
View<const T> Engine<T>::stage(const ArrayRef<T>& values, const Shape& shape) {
  const View<T> staged(staging_.reserve<T>(shape.size()), shape);
  values.copy_to(staged.data(), staged.size());
  return staged;
}

template <class T>
void Engine<T>::store(Node<T>& node, const ArrayRef<T>& values, const Shape& shape) {
  Slot<T>& slot = node.outputs()[0];
  const std::size_t size = shape == slot.shape ? slot.size : shape.size();
  // The values may be a view of the node's own, so these must last until all have been read.
  if (slot.data == nullptr || size * sizeof(T) > node.storage.capacity_bytes()) {
    Buffer larger;
    if (!values.plain() && node.kind == NodeKind::input) staging_.reserve<T>(size);
    values.copy_to(larger.reserve<T>(size), size);
    node.storage = std::move(larger);
    slot.data = node.storage.template data<T>();
  } else if (values.plain()) {
    values.copy_to(slot.data, size);
  } else {
    std::ranges::copy(stage(values, shape), slot.data);
  }
  node.reshape(slot, shape);
}

template <class T>
void Engine<T>::set(Node<T>& node, const ArrayRef<T>& values) {
  evaluator.check_idle();
  if (node.kind == NodeKind::input && !evaluator.journal.is_open() &&
      refill(node.outputs()[0], values)) {
    node.valid = true;
    evaluator.invalidate(node);
    evaluator.note_change();
  } else {
    set_with_checks(node, values);
  }
}

template <class T>
Shape Engine<T>::shape_for(Node<T>& node, const ArrayRef<T>& values) const {
  const Slot<T>& slot = node.outputs()[0];
  // A number fills a delay at its present batch size.
  if (node.kind != NodeKind::input && values.is_number()) return slot.shape;
  const Shape declared = declared_shape(slot);
  const Shape shape = values.shape_in(declared);
  if (declared.matches(shape)) return shape;
  throw Error(names.place({&node}), ": the shape must be ", declared, ", got ", shape);
}

template <class T>
void Engine<T>::set_with_checks(Node<T>& node, const ArrayRef<T>& values) {
  if (node.kind == NodeKind::parameter) {
    node.weight_uses()[0]->weight().set(values);
    return;
  }
  if (node.kind != NodeKind::input && node.kind != NodeKind::delay) {
    throw Error("only an input, a delay or a parameter can be set, not ", names.place({&node}));
  }
  const Shape shape = shape_for(node, values);
  if (shape != node.outputs()[0].shape) evaluator.refuse_in_trial("a change of shape");
  evaluator.touch(node);
  if (node.kind == NodeKind::input && evaluator.journal.is_open())
    evaluator.journal.record_all(node);
  if (node.kind == NodeKind::input) {
    store(node, values, shape);
  } else {
    clock.set(node, stage(values, shape));
  }
  node.valid = true;
  invalidate(node);
}

template <class T>
void Engine<T>::unset(Node<T>& node) {
  if (node.kind != NodeKind::input) {
    throw Error("only an input can be unset, not ", names.place({&node}));
  }
  invalidate(node);  // In a trial, this notes that it had a value.
  node.valid = false;
}

template <class T>
void Engine<T>::invalidate(Node<T>& node) {
  evaluator.check_idle();
  evaluator.invalidate(node);
  evaluator.note_change();
}

template <class T>
void Engine<T>::set_training(bool training) {
  evaluator.check_idle();
  if (evaluator.environment.training == training) return;
  evaluator.refuse_in_trial("a change of mode");
  evaluator.environment.training = training;
  for (const auto& node : nodes) {
    if (node && node->call.mode == Mode::follow) evaluator.note_mode_change(*node);
  }
  evaluator.note_change();
}

template <class T>
void Engine<T>::pin(Node<T>& node, Mode mode) {
  evaluator.check_idle();
  if (!node.module) throw Error("only a module's node has a mode, not ", names.place({&node}));
  if (mode != node.call.mode) evaluator.refuse_in_trial("a change of mode");
  const bool trained = node.call.training();
  node.call.mode = mode;
  if (node.call.training() == trained) return;
  evaluator.note_mode_change(node);
  evaluator.note_change();
}

template <class T>
void Engine<T>::give_roles(Node<T>& node, std::uint8_t roles) {
  if ((node.roles & Roles::derivative) != 0) --derivative_nodes;
  node.roles = roles & Roles::all;
  if ((node.roles & Roles::derivative) != 0) ++derivative_nodes;
}

template class Engine<float>;
template class Engine<double>;

}  // namespace tickgraph::detail
