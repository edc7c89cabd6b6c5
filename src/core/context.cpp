#include "tickgraph/core/context.hpp"

#include <algorithm>

#include "core/invoke.hpp"
#include "core/weight_state.hpp"

namespace tickgraph {
namespace {

template <class T>
void request(detail::Needs<T>& needs, const Weight<T>& weight, const Shape& shape,
             const Initializer& initializer) {
  const auto& state = detail::state_of(weight);
  needs.weights.push_back(&state);
  const Shape* fixed = weight.ready() ? &state.shape : nullptr;
  for (const auto& earlier : needs.new_weights) {
    if (earlier.weight == weight) fixed = &earlier.shape;
  }
  if (fixed != nullptr) {
    if (fixed->matches(shape)) return;
    throw Error(state.place(), " has shape ", *fixed, ", but these inputs need ", shape);
  }
  if (shape.size() == any) throw Error("a weight's sizes must be known, got shape ", shape);
  needs.new_weights.push_back({weight, shape, initializer});
}

std::size_t bytes_of(std::size_t count, std::size_t element) {
  if (count == any) throw Error("the size of saved, scratch or derived memory must be known");
  return Shape{count, element}.size();
}

}  // namespace

template <class T>
const Shape& Setup<T>::input(std::size_t index) const {
  if (index >= input_count()) {
    throw Error("the number of inputs must be at least ", index + 1, ", got ", input_count());
  }
  return call_.inputs[index]->shape;
}

template <class T>
bool Setup<T>::known() const {
  return std::all_of(call_.inputs, call_.inputs + input_count(),
                     [](const detail::Slot<T>* slot) { return slot->shape.known(); });
}

template <class T>
bool Setup<T>::training() const {
  return Context<T>(call_).training();
}

template <class T>
void Setup<T>::output(const Shape& shape) {
  needs_.outputs.push_back(shape);
}

template <class T>
void Setup<T>::parameter(const Parameter<T>& parameter, const Shape& shape,
                         const Initializer& initializer) {
  request(needs_, parameter, shape, initializer);
}

template <class T>
void Setup<T>::statistic(const Statistic<T>& statistic, const Shape& shape,
                         const Initializer& initializer) {
  request(needs_, statistic, shape, initializer);
}

template <class T>
void Setup<T>::save_bytes(std::size_t count, std::size_t element) {
  if (known()) needs_.saved_bytes = std::max(needs_.saved_bytes, bytes_of(count, element));
}

template <class T>
void Setup<T>::scratch_bytes(std::size_t count, std::size_t element) {
  if (known()) needs_.scratch_bytes = std::max(needs_.scratch_bytes, bytes_of(count, element));
}

template <class T>
void Setup<T>::derive_bytes(std::size_t count, std::size_t element) {
  if (known())
    needs_.derived_bytes = std::max({needs_.derived_bytes, bytes_of(count, element), element});
}

template <class T>
Random Forward<T>::random() const {
  detail::Call<T>& call = this->call();
  if (!call.draws_noise) throw Error("a module that calls random() must declare draws_noise");
  call.drew = true;
  detail::Environment& environment = *call.environment;
  call.drew_held = environment.hold_noise;
  // Held draws come from a family of their own, so that none repeats a free one.
  if (environment.hold_noise) return Random(environment.held_draw.derive(call.seed));
  environment.drew_freely = true;
  return Random(call.seed.derive(call.draws++));
}

template <class T>
View<T> Forward<T>::update(const Statistic<T>& statistic) const {
  if (!this->training() || this->call().environment->hold_statistics) return {};
  const auto& state = detail::state_of(statistic);
  state.notify(detail::WeightEvent::moved);
  return state.view();
}

template class Setup<float>;
template class Setup<double>;
template class Forward<float>;
template class Forward<double>;

}  // namespace tickgraph
