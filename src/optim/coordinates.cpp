#include "optim/coordinates.hpp"

#include <algorithm>
#include <bit>
#include <string_view>
#include <unordered_set>
#include <utility>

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

}  // namespace

template <class T>
std::vector<std::string> unfrozen_names(const Engine<T>& engine) {
  std::vector<const WeightUse<T>*> by_use;
  std::unordered_set<const void*> seen;
  for (const WeightUse<T>* use : engine.weights_in_order()) {
    if (use->state().is_parameter && seen.insert(&use->state()).second) by_use.push_back(use);
  }
  std::vector<const WeightUse<T>*> by_address = by_use;
  std::ranges::stable_sort(by_address, {}, [](const WeightUse<T>* use) {
    return std::pair(address(use->state().data), use->state().size);
  });
  std::vector<std::string> names;
  for (const WeightUse<T>* use : is_one_flat_run(by_address) ? by_address : by_use) {
    if (!use->state().frozen) names.push_back(use->name);
  }
  return names;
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
Coordinates<T>::Coordinates(const Engine<T>& engine, const std::vector<std::string>& names)
    : engine_(engine) {
  for (const std::string& name : names) {
    const WeightUse<T>* use = engine.weights.find(name);
    if (use == nullptr) throw Error("Objective: '", name, "' is no longer in the graph");
    const WeightState<T>& state = use->state();
    members_.emplace_back(name, use->weight());
    layout_.push_back({name, size(), state.shape});
    written_.insert(written_.end(), state.data, state.data + state.size);
  }
  previous_ = written_;
  for (const auto& use : engine.weights.uses()) {
    if (!use->weight().trainable()) others_.emplace_back(*use);
  }
}

template <class T>
void Coordinates<T>::check() const {
  if (edits_ != engine_.edits) {
    throw Error("Objective: the graph has been edited since it was made; make a new one");
  }
  for (const Member& member : members_) member.check();
  for (const Other& other : others_) other.member.check();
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
  for (const Member& member : members_) {
    point = std::copy_n(member.state->data, member.state->size, point);
  }
}

template <class T>
void Coordinates<T>::check_overlap(const double* point) const {
  for (std::size_t i = 0; i < members_.size(); ++i) {
    const WeightState<T>& state = *members_[i].state;
    const bool overlaps = state.size != 0 && address(point) < address(state.data + state.size) &&
                          address(state.data) < address(point + size());
    const bool in_place =
        std::same_as<T, double> && address(point + layout_[i].offset) == address(state.data);
    if (overlaps && !in_place) {
      throw Error("Objective: the point overlaps the memory of '", members_[i].name,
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
  for (std::size_t m = 0; m < members_.size(); ++m) {
    const WeightState<T>& state = *members_[m].state;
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
    state.notify(WeightEvent::written);
  }
}

template <class T>
void Coordinates<T>::undo() {
  written_ = previous_;
  for (std::size_t m = 0; m < members_.size(); ++m) {
    const WeightState<T>& state = *members_[m].state;
    const auto previous = std::span(previous_).subspan(layout_[m].offset, state.size);
    if (std::ranges::equal(previous, state.view(), {}, bits<T>, bits<T>)) continue;
    std::ranges::copy(previous, state.data);
    state.notify(WeightEvent::written);
  }
}

template <class T>
void Coordinates<T>::add_gradient(double weight, double* sum) const {
  for (const Member& member : members_) {
    const T* gradient = member.state->gradient;
    for (std::size_t i = 0; i < member.state->size; ++i) sum[i] += weight * gradient[i];
    sum += member.state->size;
  }
}

template std::vector<std::string> unfrozen_names(const Engine<float>&);
template std::vector<std::string> unfrozen_names(const Engine<double>&);
template class Coordinates<float>;
template class Coordinates<double>;

}  // namespace tickgraph::detail
