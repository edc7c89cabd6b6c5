#include "graph/differentiator.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace tickgraph::detail {
namespace {

template <class T>
bool passes(const Node<T>& node, std::size_t input) {
  return erased(node.module).passes_gradient(input);
}

template <class T>
bool wants_gradient(Node<T>& node, std::size_t input) {
  const bool wanted = node.edges()[input].producer->flows || node.call.inputs[input]->tracked;
  return wanted && passes(node, input);
}

template <class T, class Action>
void for_each_trainable(const Node<T>& node, Action&& action) {
  for (const WeightUse<T>* use : node.weight_uses()) {
    WeightState<T>& state = use->state();
    if (state.is_parameter && !state.frozen) action(state);
  }
}

/// Whether a gradient that reaches it goes no further.
template <class T>
bool is_leaf(const Node<T>& node) {
  return !node.module && node.kind != NodeKind::parameter;
}

template <class T>
void add_to(T* sum, const Slot<T>& slot) {
  std::transform(sum, sum + slot.size, slot.gradient, sum, std::plus<>());
}

}  // namespace

template <class T>
void Differentiator<T>::track(Output<T> output, bool track) {
  if (track) {
    kept_.try_emplace(&output.slot());
  } else {
    kept_.erase(&output.slot());
  }
  output.slot().tracked = track;
}

template <class T>
View<const T> Differentiator<T>::gradient(Output<T> output) const {
  const auto found = kept_.find(&output.slot());
  if (found == kept_.end() || !found->second.present) {
    throw Error(names_.place(output), " has no gradient; call track_gradient(), then backward");
  }
  return {found->second.values.template data<T>(), found->second.shape};
}

template <class T>
void Differentiator<T>::backward(Output<T> output, const ArrayRef<T>* seed, bool accumulate) {
  evaluator_.check_idle();
  evaluator_.refuse_in_trial("a backward");
  evaluator_.update(output.node);
  Slot<T>& slot = output.slot();
  if (seed == nullptr && slot.size != 1) {
    throw Error("backward: ", names_.place(output), " must be one number, got shape ", slot.shape,
                "; reduce it, or pass a seed gradient");
  }
  if (seed != nullptr && seed->shape_in(slot.shape) != slot.shape) {
    throw Error("backward: the seed must have shape ", slot.shape, ", got ", seed->shape());
  }

  // The same buffers serve the same Vars each time, so that none grows twice.
  free_buffers_.clear();
  for (std::size_t i = buffers_.size(); i-- > 0;) free_buffers_.push_back(i);
  const typename Evaluator<T>::Running running(evaluator_);
  try {
    find_path(output.node);
    for (Node<T>* node : path_) {
      if (node->rows.unsaved && node->flows) evaluator_.save_again(*node);
    }
    lend(slot);
    (seed == nullptr ? ArrayRef<T>(1) : *seed).copy_to(slot.gradient, slot.size);
    slot.first = false;
    begin(accumulate);
    std::for_each(path_.rbegin(), path_.rend(), [&](Node<T>* node) { step(*node); });
  } catch (...) {
    end();
    throw;
  }
  end();
  evaluator_.note_backward();
}

template <class T>
void Differentiator<T>::find_path(Node<T>* output) {
  output->link = nullptr;
  output->cursor = 0;
  for (Node<T>* node = output; node != nullptr;) {
    const std::span<Edge<T>> edges = node->edges();
    if (node->cursor < edges.size()) {
      const std::size_t input = node->cursor++;
      Node<T>* producer = edges[input].producer;
      if (producer->visited || !passes(*node, input)) continue;
      producer->cursor = 0;
      producer->link = std::exchange(node, producer);
      continue;
    }
    path_.push_back(node);
    node->visited = true;
    for_each_trainable(*node, [&](const auto& /*state*/) { node->flows = true; });
    for (std::size_t i = 0; i < edges.size() && !node->flows; ++i) {
      node->flows = wants_gradient(*node, i);
    }
    if (node->flows && node->module) require_backward(erased(node->module));
    node = node->link;
  }
}

template <class T>
void Differentiator<T>::begin(bool accumulate) {
  accumulates_ = accumulate;
  for (const auto& use : weights_.uses()) {
    if (use->state().is_parameter) use->state().ensure_gradient();
  }
  for (auto& [slot, kept] : kept_) {
    // An objective keeps a buffer for an input, but tracks it only during its own passes.
    if (accumulate && slot->tracked && kept.present && kept.shape == slot->shape) continue;
    kept.present = false;
    if (!slot->tracked || slot->size == any) continue;
    std::fill_n(kept.values.template reserve<T>(slot->size), slot->size, T{0});
    kept.shape = slot->shape;
    kept.present = true;
  }
  for (const auto& use : weights_.uses()) {
    if (use->state().is_parameter) use->state().first = !accumulate;
  }
}

template <class T>
void Differentiator<T>::step(Node<T>& node) {
  if (node.flows && node.module) {
    for (Slot<T>& output : node.outputs()) lend(output);
    for (std::size_t i = 0; i < node.call.input_count; ++i) {
      if (!wants_gradient(node, i)) continue;
      Slot<T>& input = *node.call.inputs[i];
      const bool is_new = input.gradient == nullptr;
      lend(input);
      if (accumulates_ && is_new && input.tracked && is_leaf(*node.edges()[i].producer)) {
        carry_on(input);
      }
    }
    const bool stores = erased(node.module).traits().stores_gradients;
    for_each_trainable(node, [&](Slot<T>& parameter) { claim(parameter, stores); });
    Site<T>{{}, evaluator_.probes, node, node.module, node.call, true}.run();
    for_each_trainable(node, release<T>);
  }
  for (Slot<T>& output : node.outputs()) {
    if (output.gradient == nullptr) continue;
    deliver(node, output);
    output.gradient = nullptr;
    free_buffers_.push_back(output.gradient_buffer);
  }
}

template <class T>
void Differentiator<T>::deliver(Node<T>& node, Slot<T>& slot) {
  if (slot.tracked) add_to(kept_.at(&slot).values.template data<T>(), slot);
  if (node.kind != NodeKind::parameter) return;
  for_each_trainable(node, [&](Slot<T>& parameter) {
    clear_if_first(parameter);
    add_to(parameter.gradient, slot);
  });
}

template <class T>
void Differentiator<T>::lend(Slot<T>& slot) {
  if (slot.gradient != nullptr) return;
  if (free_buffers_.empty()) {
    free_buffers_.reserve(buffers_.capacity() + 1);
    buffers_.emplace_back();
    free_buffers_.push_back(buffers_.size() - 1);
  }
  slot.gradient_buffer = free_buffers_.back();
  slot.gradient = buffers_[slot.gradient_buffer].template reserve<T>(slot.size);
  slot.first = true;
  free_buffers_.pop_back();
}

// Modules then add to the sum itself, as for a parameter, so `check_gradient` sees if they do not.
template <class T>
void Differentiator<T>::carry_on(Slot<T>& slot) {
  T* sum = kept_.at(&slot).values.template data<T>();
  std::copy_n(sum, slot.size, slot.gradient);
  std::fill_n(sum, slot.size, T{0});
  slot.first = false;
}

template <class T>
void Differentiator<T>::end() {
  for (Node<T>* node : path_) {
    node->visited = node->flows = false;
    for (Slot<T>& output : node->outputs()) output.gradient = nullptr;
  }
  path_.clear();
  for (const auto& use : weights_.uses()) {
    if (!use->state().is_parameter) continue;
    clear_if_first(use->state());
    release(use->state());
  }
}

template class Differentiator<float>;
template class Differentiator<double>;

}  // namespace tickgraph::detail
