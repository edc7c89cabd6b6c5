#include "core/weight_state.hpp"

#include <algorithm>
#include <utility>

#include "tickgraph/core/error.hpp"

namespace tickgraph::detail {

template <class T>
std::string WeightState<T>::place() const {
  const char* kind = is_parameter ? "parameter" : "statistic";
  return name.empty() ? join("an unused ", kind) : join(kind, " '", name, "'");
}

template <class T>
void WeightState<T>::adopt(std::shared_ptr<WeightStorage> own, const Shape& own_shape) {
  storage = std::move(own);
  this->shape = own_shape;
  this->size = own_shape.size();
  this->data = storage->values.template data<T>();
}

template <class T>
void WeightState<T>::ensure_gradient() {
  if (this->gradient != nullptr) return;
  this->gradient = storage->gradients.template reserve<T>(this->size);
  std::fill_n(this->gradient, this->size, T{0});
}

template <class T>
void WeightState<T>::notify(WeightEvent event) const {
  for (Watcher<T>* watcher = watchers; watcher != nullptr; watcher = watcher->next_) {
    watcher->notify(event);
  }
}

template <class T>
Weight<T> duplicate(const Weight<T>& weight) {
  const WeightState<T>& from = state_of(weight);
  const Weight<T> copy = from.is_parameter ? Weight<T>(Parameter<T>()) : Statistic<T>();
  WeightState<T>& to = state_of(copy);
  to.name = from.name;
  to.frozen = from.frozen;
  to.initializer = from.initializer;
  to.seed = from.seed;
  if (weight.ready()) copy.set(weight.view());
  return copy;
}

template <class T>
std::shared_ptr<WeightStorage> draw(const Initializer& initializer, const Shape& shape, Seed seed) {
  const std::size_t size = shape.size();
  Buffer drawn;
  auto* values = drawn.reserve<double>(size);
  std::fill_n(values, size, 0.0);
  Random random(seed);
  initializer({values, shape}, random);
  auto storage = std::make_shared<WeightStorage>();
  std::transform(values, values + size, storage->values.reserve<T>(size),
                 [](double value) { return static_cast<T>(value); });
  return storage;
}

template <class T>
Watcher<T>::Watcher(const Weight<T>& weight) : weight_(weight) {
  attach(state_of(weight));
}

template <class T>
void Watcher<T>::attach(WeightState<T>& state) {
  const std::lock_guard lock(state.watchers_mutex);
  next_ = std::exchange(state.watchers, this);
  link_ = &state.watchers;
  if (next_ != nullptr) next_->link_ = &next_;
}

template <class T>
Watcher<T>::~Watcher() {
  const std::lock_guard lock(state_of(weight_).watchers_mutex);
  *link_ = next_;
  if (next_ != nullptr) next_->link_ = link_;
}

template struct WeightState<float>;
template struct WeightState<double>;
template class Watcher<float>;
template class Watcher<double>;
template Weight<float> duplicate(const Weight<float>&);
template Weight<double> duplicate(const Weight<double>&);
template std::shared_ptr<WeightStorage> draw<float>(const Initializer&, const Shape&, Seed);
template std::shared_ptr<WeightStorage> draw<double>(const Initializer&, const Shape&, Seed);

}  // namespace tickgraph::detail
