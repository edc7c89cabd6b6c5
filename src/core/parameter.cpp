#include "tickgraph/core/parameter.hpp"

#include <algorithm>
#include <utility>

#include "core/weight_state.hpp"
#include "tickgraph/core/error.hpp"

namespace tickgraph {

using detail::state_of;
using detail::WeightEvent;
using detail::WeightState;

namespace {

template <class T>
WeightState<T>& ready_state(const Weight<T>& weight) {
  WeightState<T>& state = state_of(weight);
  if (!state.storage) {
    throw Error(state.place(), " has no shape or values until its module is applied or it is set");
  }
  return state;
}

template <class T>
void check_tie(const WeightState<T>& a, const WeightState<T>& b) {
  const auto refuse = [&](const auto&... reason) {
    throw Error("cannot tie ", a.place(), " to ", b.place(), ": ", reason...);
  };
  if (a.is_parameter != b.is_parameter) refuse("only one of them is a parameter");
  if (a.storage && b.storage && a.shape != b.shape) {
    refuse("the shapes ", a.shape, " and ", b.shape, " differ");
  }
  if (a.flat_handles > 0 || b.flat_handles > 0) {
    refuse("a flat vector is in use; tie before flatten, or drop its handles and optimizers");
  }
}

}  // namespace

template <class T>
Weight<T>::Weight(bool is_parameter) : cell_(std::make_shared<WeightState<T>>()) {
  state_of(*this).is_parameter = is_parameter;
}

template <class T>
const std::string& Weight<T>::name() const {
  return state_of(*this).name;
}

template <class T>
bool Weight<T>::ready() const {
  return state_of(*this).storage != nullptr;
}

template <class T>
const Shape& Weight<T>::shape() const {
  return ready_state(*this).shape;
}

template <class T>
bool Weight<T>::trainable() const {
  return state_of(*this).is_parameter && !cell().frozen;
}

template <class T>
View<const T> Weight<T>::view() const {
  return ready_state(*this).view();
}

template <class T>
void Weight<T>::set(const ArrayRef<T>& values) const {
  WeightState<T>& state = state_of(*this);
  if (!state.storage) {
    auto storage = std::make_shared<detail::WeightStorage>();
    const std::size_t size = values.shape().size();
    values.copy_to(storage->values.reserve<T>(size), size);
    state.adopt(std::move(storage), values.shape());
    return;
  }
  if (values.shape_in(state.shape) != state.shape) {
    throw Error(state.place(), ": the shape must be ", state.shape, ", got ", values.shape());
  }
  if (values.plain()) {
    values.copy_to(state.data, state.size);
  } else {
    T* staged = state.staging.template reserve<T>(state.size);
    values.copy_to(staged, state.size);
    std::copy_n(staged, state.size, state.data);
  }
  state.notify(WeightEvent::written);
}

template <class T>
void Weight<T>::initialize() const {
  initialize(state_of(*this).initializer);
}

template <class T>
void Weight<T>::initialize(const Initializer& initializer) const {
  initialize(initializer, state_of(*this).seed);
}

template <class T>
void Weight<T>::initialize(const Initializer& initializer, Seed seed) const {
  const Shape& own = shape();
  const auto drawn = detail::draw<T>(initializer, own, seed);
  set(View<const T>(drawn->values.template data<T>(), own));
}

template <class T>
void Weight<T>::tie(const Weight& other) const {
  if (*this == other) return;
  check_tie(state_of(*this), state_of(other));
  const bool keep_own = ready() && !other.ready();
  const auto root = [](const Weight& w) { return w.cell_->tied_to ? w.cell_->tied_to : w.cell_; };
  const auto kept = std::static_pointer_cast<WeightState<T>>(root(keep_own ? *this : other));
  const auto gone = std::static_pointer_cast<WeightState<T>>(root(keep_own ? other : *this));

  // A weight that a graph uses always has a name; clones on several threads rely on that.
  if (kept->name.empty() && !gone->name.empty()) {
    kept->initializer = gone->initializer;
    kept->seed = gone->seed;
    kept->name = gone->name;
  }
  gone->tied_here.push_back(gone);
  kept->tied_here.insert(kept->tied_here.end(), gone->tied_here.begin(), gone->tied_here.end());
  for (const auto& follower : std::exchange(gone->tied_here, {})) {
    if (const auto cell = follower.lock()) cell->tied_to = kept;
  }
  if (!gone->storage) kept->frozen = kept->frozen || gone->frozen;

  gone->notify(WeightEvent::written);
  for (auto* watcher = std::exchange(gone->watchers, nullptr); watcher != nullptr;) {
    std::exchange(watcher, watcher->next_)->attach(*kept);
  }
  gone->storage.reset();
}

template <class T>
Parameter<T>::Parameter(const Weight<T>& weight) : Weight<T>(weight) {
  if (!state_of(weight).is_parameter) throw Error(state_of(weight).place(), " is not a parameter");
}

template <class T>
View<const T> Parameter<T>::grad_view() const {
  WeightState<T>& state = ready_state(*this);
  state.ensure_gradient();
  return state.gradient_view();
}

template <class T>
void Parameter<T>::freeze() const {
  auto& cell = this->cell();
  cell.frozen = true;
  if (cell.gradient != nullptr) std::fill_n(cell.gradient, cell.size, T{0});
}

template class Weight<float>;
template class Weight<double>;
template class Parameter<float>;
template class Parameter<double>;

}  // namespace tickgraph
