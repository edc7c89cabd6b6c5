#include "tickgraph/graph/flat.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

#include "graph/flat_state.hpp"

namespace tickgraph {

using detail::state_of;
using detail::WeightEvent;

template <class T>
detail::FlatState<T>::FlatState(FlatLayout<T> entries) {
  const auto own = std::make_shared<FlatLayout<T>>(std::move(entries));
  layout = own;
  if (own->empty()) return;
  std::size_t size = 0;
  for (auto& entry : *own) {
    entry.offset = size;
    size += state_of(entry.parameter).size;
    ++state_of(entry.parameter).flat_handles;
  }
  const WeightState<T>& first = state_of(own->front().parameter);
  values = {first.data, size};
  gradients = {first.gradient, size};
}

template <class T>
detail::FlatState<T>::FlatState::~FlatState() {
  for (const auto& entry : *layout) --state_of(entry.parameter).flat_handles;
}

template <class T>
Flat<T>::Edit::Edit(const Flat& flat) : std::span<T>(flat.state_->values), state_(flat.state_) {
  for (const Entry& entry : *state_->layout) {
    ++state_of(entry.parameter).open_edits;
    state_of(entry.parameter).notify(WeightEvent::edit_began);
  }
}

template <class T>
Flat<T>::Edit::~Edit() {
  for (const Entry& entry : *state_->layout) {
    --state_of(entry.parameter).open_edits;
    state_of(entry.parameter).notify(WeightEvent::edit_ended);
  }
}

template <class T>
Flat<T>::Flat(std::shared_ptr<detail::FlatState<T>> state) : state_(std::move(state)) {}

template <class T>
std::size_t Flat<T>::size() const {
  return state_->values.size();
}

template <class T>
const std::vector<typename Flat<T>::Entry>& Flat<T>::layout() const {
  return *state_->layout;
}

template <class T>
std::span<const T> Flat<T>::values() const {
  return state_->values;
}

template <class T>
std::span<T> Flat<T>::gradients() const {
  return state_->gradients;
}

template <class T>
void Flat<T>::zero_gradients() const {
  std::ranges::fill(state_->gradients, T{0});
}

template <class T>
void Flat<T>::assign(std::span<const T> values) const {
  if (values.size() != size()) {
    throw Error("assign: the flat vector has ", size(), " entries, got ", values.size());
  }
  const std::less<const T*> before;
  if (before(values.data(), data() + size()) && before(data(), values.data() + size())) {
    // The buffer itself, so there is no telling what was written.
    std::memmove(data(), values.data(), values.size_bytes());
    touch();
    return;
  }
  for (const Entry& entry : layout()) {
    const auto& state = state_of(entry.parameter);
    const std::span<const std::byte> part = std::as_bytes(values.subspan(entry.offset, state.size));
    // By bits, since NaN differs from itself and -0 does not from 0.
    if (part.empty() || std::memcmp(state.data, part.data(), part.size()) == 0) continue;
    std::memcpy(state.data, part.data(), part.size());
    state.notify(WeightEvent::written);
  }
}

template <class T>
T* Flat<T>::data() const {
  return state_->values.data();
}

template <class T>
void Flat<T>::touch() const {
  for (const Entry& entry : layout()) state_of(entry.parameter).notify(WeightEvent::written);
}

template struct detail::FlatState<float>;
template struct detail::FlatState<double>;
template class Flat<float>;
template class Flat<double>;

}  // namespace tickgraph
