#include "bench/subject.hpp"

#include <algorithm>
#include <utility>

#include "graph/clone.hpp"

namespace tickgraph::bench {

using detail::erased;

template <class T>
Subject<T>::Subject(const AnyModule<T>& module, const std::vector<nn::SampleInput>& inputs,
                    bool training) {
  Random random;
  std::vector<detail::Output<T>> sources;
  for (const nn::SampleInput& input : inputs) {
    detail::Buffer buffer;
    const View<T> values(buffer.reserve<T>(input.shape.size()), input.shape);
    for (T& value : values) value = static_cast<T>(input.draw(random));
    sources.push_back({&engine_.add_constant(values)});
  }
  detail::Blueprint<T> own;
  own.steps.push_back({.module = module});
  duplicate_weights(own);
  engine_.set_training(training);
  node_ = &engine_.add_module(own.steps[0].module, sources);
  engine_.evaluator.update(node_);
  if (training && erased(node_->module).traits().has_backward) provide_gradients();
}

template <class T>
void Subject<T>::provide_gradients() {
  const auto provide = [&](detail::Slot<T>& slot) {
    slot.gradient = buffers_.emplace_back().template reserve<T>(slot.size);
    std::fill_n(slot.gradient, slot.size, T{1});
  };
  for (detail::Slot<T>& output : node_->outputs()) provide(output);
  for (std::size_t i = 0; i < node_->call.input_count; ++i) {
    if (!erased(node_->module).passes_gradient(i)) continue;
    provide(*gradients_.emplace_back(node_->call.inputs[i]));
  }
  input_gradients_ = gradients_.size();
  for (const detail::WeightUse<T>* use : node_->weight_uses()) {
    if (!use->weight().trainable()) continue;
    use->state().ensure_gradient();
    gradients_.push_back(&use->state());
  }
}

template <class T>
void Subject<T>::forward(std::size_t calls) {
  const detail::ErasedModule<T>& module = erased(node_->module);
  for (std::size_t call = 0; call < calls; ++call) module.forward(node_->call);
}

template <class T>
void Subject<T>::backward(std::size_t calls) {
  const bool stores = erased(node_->module).traits().stores_gradients;
  const auto parameters = std::span(gradients_).subspan(input_gradients_);
  for (std::size_t call = 0; call < calls; ++call) {
    for (detail::Slot<T>* slot : gradients_) slot->first = true;
    for (detail::Slot<T>* slot : parameters) claim(*slot, stores);
    run_backward(node_->module, node_->call);
    for (detail::Slot<T>* slot : parameters) release(*slot);
  }
}

template <class T>
double Subject<T>::operations(bool backward) const {
  const bool both_kinds = input_gradients_ > 0 && gradients_.size() > input_gradients_;
  return erased(node_->module).operations(node_->call).value_or(0) *
         (backward && both_kinds ? 2 : 1);
}

// Backward counts the outputs' gradients, the weights and what it writes. Whether it also reads the
// inputs or the outputs is the module's secret.
template <class T>
double Subject<T>::bytes(bool backward) const {
  std::size_t values = 0;
  for (const detail::Slot<T>& output : node_->outputs()) values += output.size;
  for (const detail::WeightUse<T>* use : node_->weight_uses()) values += use->state().size;
  const std::span<detail::Slot<T>* const> inputs(node_->call.inputs, node_->call.input_count);
  for (const detail::Slot<T>* slot : backward ? std::span(std::as_const(gradients_)) : inputs)
    values += slot->size;
  return static_cast<double>(values * sizeof(T));
}

template class Subject<float>;
template class Subject<double>;

}  // namespace tickgraph::bench
