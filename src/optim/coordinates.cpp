#include "optim/coordinates.hpp"

#include <algorithm>
#include <bit>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "optim/pattern.hpp"

namespace tickgraph::detail {
namespace {

std::uintptr_t address(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

template <class T>
std::size_t digest_of(const WeightState<T>& state) {
  const std::string_view bytes(reinterpret_cast<const char*>(state.data), state.size * sizeof(T));
  return std::hash<std::string_view>()(bytes);
}

/// Values are compared by their bits, since NaN differs from itself and -0 does not from 0.
template <class T>
auto bits(T value) {
  return std::bit_cast<std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>(value);
}

template <class T>
bool is_one_flat_run(const std::vector<const WeightUse<T>*>& uses) {
  const WeightState<T>* last = nullptr;
  for (const WeightUse<T>* use : uses) {
    const WeightState<T>& state = use->state();
    if (state.flat_handles == 0) return false;
    if (last != nullptr && last->data + last->size != state.data) return false;
    last = &state;
  }
  return true;
}

template <class T>
std::vector<const WeightUse<T>*> unfrozen_parameters(const Engine<T>& engine) {
  std::vector<const WeightUse<T>*> by_use;
  std::unordered_set<const void*> seen;
  for (const WeightUse<T>* use : engine.weights_in_order()) {
    if (use->state().is_parameter && seen.insert(&use->state()).second) by_use.push_back(use);
  }
  std::vector<const WeightUse<T>*> by_address = by_use;
  std::ranges::stable_sort(by_address, {}, [](const WeightUse<T>* use) {
    return std::pair(address(use->state().data), use->state().size);
  });
  if (is_one_flat_run(by_address)) by_use = std::move(by_address);
  std::erase_if(by_use, [](const WeightUse<T>* use) { return use->state().frozen; });
  return by_use;
}

/// The states of the unfrozen parameters that the pattern selects by any of their names.
template <class T>
std::unordered_set<const void*> parameters_matching(const Engine<T>& engine,
                                                    const std::string& pattern) {
  std::unordered_set<const void*> states;
  for (const auto& use : engine.weights.uses()) {
    if (use->weight().trainable() && selects(pattern, use->name)) states.insert(&use->state());
  }
  return states;
}

}  // namespace

template <class T>
std::vector<Variable> variables_of(const Engine<T>& engine, const std::vector<std::string>& over) {
  const std::vector<const WeightUse<T>*> parameters = unfrozen_parameters(engine);
  std::vector<Variable> variables;
  if (over.empty()) {
    for (const WeightUse<T>* use : parameters) variables.push_back({use->name});
  }
  std::unordered_set<const void*> taken;
  for (const std::string& pattern : over) {
    std::unordered_set<const void*> selected = parameters_matching(engine, pattern);
    for (const auto& node : engine.nodes) {
      if (!node || node->kind != NodeKind::input) continue;
      const std::string& name = engine.names.of({node.get()});
      if (name.empty() || !selects(pattern, name)) continue;
      selected.insert(node.get());
      if (taken.insert(node.get()).second) variables.push_back({name, true});
    }
    if (selected.empty())
      throw Error("Objective: '", pattern,
                  "' in `over` matches no input and no unfrozen parameter");
    for (const WeightUse<T>* use : parameters) {
      if (selected.contains(&use->state()) && taken.insert(&use->state()).second)
        variables.push_back({use->name});
    }
  }
  return variables;
}

template <class T>
Coordinates<T>::Focus::Focus(Coordinates& coordinates) : coordinates_(coordinates) {
  // All that can fail comes first.
  for (Place& place : coordinates.places_) {
    if (place.input == nullptr) continue;
    place.was_tracked = place.slot->tracked;
    coordinates.engine_.differentiator.track({place.input}, true);
    place.slot->tracked = place.was_tracked;
  }
  for (const Place& place : coordinates.places_) {
    if (place.input != nullptr) place.slot->tracked = true;
  }
  for (const Other& other : coordinates.others_) {
    if (other.member.trainable) state_of(other.weight()).frozen = true;
  }
}

template <class T>
Coordinates<T>::Focus::~Focus() {
  for (const Place& place : coordinates_.places_) {
    if (place.input != nullptr) place.slot->tracked = place.was_tracked;
  }
  for (const Other& other : coordinates_.others_) {
    if (other.member.trainable) state_of(other.weight()).frozen = false;
  }
}

template <class T>
Coordinates<T>::Member::Member(std::string name, const Weight<T>& weight)
    : name(std::move(name)),
      weight(weight),
      state(&state_of(weight)),
      trainable(weight.trainable()) {}

template <class T>
void Coordinates<T>::Member::check() const {
  const bool tied = &state_of(weight) != state;
  if (!tied && weight.trainable() == trainable) return;
  const char* freezing = trainable ? "frozen" : "unfrozen";
  throw Error("Objective: '", name, "' has been ", tied ? "tied" : freezing,
              " since the objective was made; make a new one");
}

template <class T>
Coordinates<T>::Other::Other(const WeightUse<T>& use)
    : Watcher<T>(use.weight()), member(use.name, use.weight()), digest(digest_of(use.state())) {}

template <class T>
void Coordinates<T>::Other::notify(WeightEvent event) {
  written = written || event == WeightEvent::written || event == WeightEvent::edit_ended;
  moved = moved || event == WeightEvent::moved;
}

template <class T>
Coordinates<T>::Coordinates(Engine<T>& engine, const std::vector<Variable>& variables)
    : engine_(engine), variables_(variables) {
  std::unordered_set<const void*> own;
  for (const auto& [name, is_input] : variables) {
    if (is_input) {
      const Output<T> input = engine.names.find(name);
      if (!input.node->valid)
        throw Error("Objective: input '", name,
                    "' is in `over`, so it needs a value to start from");
      places_.push_back({.slot = &input.slot(), .input = input.node});
    } else {
      const WeightUse<T>* use = engine.weights.find(name);
      if (use == nullptr) throw Error("Objective: '", name, "' is no longer in the graph");
      members_.emplace_back(name, use->weight());
      places_.push_back({&use->state(), &use->state()});
      own.insert(&use->state());
    }
    const Slot<T>& slot = *places_.back().slot;
    layout_.push_back({name, size(), slot.shape});
    written_.insert(written_.end(), slot.data, slot.data + slot.size);
  }
  previous_ = written_;
  for (const auto& use : engine.weights.uses()) {
    if (!own.contains(&use->state())) others_.emplace_back(*use);
  }
}

template <class T>
void Coordinates<T>::check() const {
  if (edits_ != engine_.edits) {
    throw Error("Objective: the graph has been edited since it was made; make a new one");
  }
  for (const Member& member : members_) member.check();
  for (const Other& other : others_) other.member.check();
  for (std::size_t i = 0; i < places_.size(); ++i) {
    const Node<T>* input = places_[i].input;
    if (input == nullptr || (input->valid && places_[i].slot->shape == layout_[i].shape)) continue;
    throw Error("Objective: input '", layout_[i].name, "' must keep a value of shape ",
                layout_[i].shape, "; for another shape, make a new objective");
  }
}

template <class T>
bool Coordinates<T>::others_changed() {
  bool changed = false;
  for (Other& other : others_) {
    if (!other.written && !other.moved) continue;
    // A statistic that moved in training matters only to nodes that do not train.
    const WeightUse<T>* use = engine_.weights.find(other.member.name);
    const auto infers = [](const Node<T>* reader) { return reader->call.infers(); };
    const bool matters =
        other.written || (use != nullptr && std::ranges::any_of(use->readers, infers));
    const std::size_t digest = digest_of(state_of(other.weight()));
    changed = changed || (matters && digest != other.digest);
    other.digest = digest;
    other.written = other.moved = false;
  }
  return changed;
}

template <class T>
void Coordinates<T>::read(double* point) const {
  for (const Place& place : places_) point = std::copy_n(place.slot->data, place.slot->size, point);
}

template <class T>
void Coordinates<T>::announce(const Place& place) {
  if (place.parameter != nullptr) return place.parameter->notify(WeightEvent::written);
  engine_.invalidate(*place.input);
  ++own_changes_;
}

template <class T>
void Coordinates<T>::check_overlap(const double* point) const {
  for (std::size_t i = 0; i < places_.size(); ++i) {
    const Slot<T>& state = *places_[i].slot;
    const bool overlaps = state.size != 0 && address(point) < address(state.data + state.size) &&
                          address(state.data) < address(point + size());
    const bool in_place =
        std::same_as<T, double> && address(point + layout_[i].offset) == address(state.data);
    if (overlaps && !in_place) {
      throw Error("Objective: the point overlaps the memory of '", layout_[i].name,
                  "', which is not at its offset ", layout_[i].offset,
                  "; in place, the unfrozen parameters must be one run in the order of layout()");
    }
  }
}

template <class T>
void Coordinates<T>::write(const double* point) {
  check_overlap(point);
  // An evaluation by somebody else may have read unannounced values that are gone again.
  const bool unsure = evaluations_ != engine_.evaluator.evaluations;
  for (std::size_t m = 0; m < places_.size(); ++m) {
    const Slot<T>& state = *places_[m].slot;
    const std::size_t offset = layout_[m].offset;
    const std::size_t count = state.size;
    const double* from = point + offset;
    T* written = written_.data() + offset;
    T* previous = previous_.data() + offset;
    std::copy_n(state.data, count, previous);
    decltype(bits(T{})) difference = unsure && address(from) == address(state.data);
    for (std::size_t i = 0; i < count; ++i) {
      const auto value = static_cast<T>(from[i]);
      difference |= (bits(value) ^ bits(written[i])) | (bits(value) ^ bits(previous[i]));
      written[i] = value;
    }
    if (difference == 0) continue;
    std::copy_n(written, count, state.data);
    announce(places_[m]);
  }
}

template <class T>
void Coordinates<T>::undo() {
  written_ = previous_;
  for (std::size_t m = 0; m < places_.size(); ++m) {
    const Slot<T>& state = *places_[m].slot;
    const auto previous = std::span(previous_).subspan(layout_[m].offset, state.size);
    if (std::ranges::equal(previous, state.view(), {}, bits<T>, bits<T>)) continue;
    std::ranges::copy(previous, state.data);
    announce(places_[m]);
  }
}

template <class T>
void Coordinates<T>::add_gradient(double weight, double* sum) const {
  for (const Place& place : places_) {
    const T* gradient = place.input == nullptr
                            ? place.slot->gradient
                            : engine_.differentiator.gradient({place.input}).data();
    for (std::size_t i = 0; i < place.slot->size; ++i) sum[i] += weight * gradient[i];
    sum += place.slot->size;
  }
}

template decltype(variables_of<float>) variables_of<float>;
template decltype(variables_of<double>) variables_of<double>;
template class Coordinates<float>;
template class Coordinates<double>;

}  // namespace tickgraph::detail
