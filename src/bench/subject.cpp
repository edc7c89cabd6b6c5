#include "bench/subject.hpp"

#include <algorithm>
#include <memory>
#include <optional>
#include <ranges>

#include "core/text.hpp"
#include "transform/compile/program.hpp"

namespace tickgraph::bench {
namespace {

using detail::erased;
using detail::place_of;

template <class T>
std::vector<T> values_of(const nn::SampleInput& input, Random& random) {
  std::vector<T> values(input.shape.size());
  for (T& value : values) value = static_cast<T>(input.draw(random));
  return values;
}

/// A forward call, whose bytes are those of its inputs, weights and outputs.
template <class T>
Stage stage_of(const std::string& name, const AnyModule<T>& module, detail::Call<T>& call) {
  const std::span inputs(call.inputs, call.input_count);
  std::size_t values = 0;
  for (const detail::Slot<T>* input : inputs) values += input->size;
  for (std::size_t i = 0; i < call.output_count; ++i) values += call.outputs[i].size;
  for (const NamedWeight<T>& own : module.weights()) values += own.weight.shape().size();
  return {name, detail::listed(inputs, [](const auto* input) { return input->shape; }),
          erased(module).operations(call).value_or(0), static_cast<double>(values * sizeof(T))};
}

/// The first size of the input that most likely has a batch: an open one, with the most axes.
template <class T>
std::optional<std::size_t> batch_of(const detail::Blueprint<T>& blueprint, const Samples& inputs) {
  std::optional<std::size_t> batch;
  std::pair<bool, std::size_t> best;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Shape& declared = blueprint.steps[blueprint.inputs[i].step].outputs[0].shape;
    if (declared.rank() == 0 || inputs[i].shape.rank() == 0) continue;
    const std::pair likelihood(declared[0] == any, declared.rank());
    if (likelihood <= best) continue;
    best = likelihood;
    batch = inputs[i].shape[0];
  }
  return batch;
}

}  // namespace

template <class T>
Subject<T>::Subject(const detail::Blueprint<T>& blueprint, const Samples& inputs,
                    const std::vector<bool>& learned, bool training) {
  Random random;
  std::vector<detail::Output<T>> sources;
  for (const nn::SampleInput& input : inputs)
    sources.push_back({&engine_.add_constant({values_of<T>(input, random), input.shape})});
  engine_.set_training(training);
  const detail::Built<T> built = build(engine_, blueprint, {.inputs = sources});
  if (const auto batch = batch_of(blueprint, inputs)) engine_.clock.reset(batch);
  engine_.evaluator.update_all();
  for (const auto& node : engine_.nodes) {
    if (node->module) forward_.push_back(node.get());
  }
  if (!training) return;
  const std::vector<bool> flows = find_flows(learned);
  for (const detail::Port port : blueprint.outputs) {
    if (flows[built[port].node->id]) provide(built[port].slot());
  }
  provide_gradients(flows);
}

/// By node: whether something behind it wants a gradient. The inputs are the first nodes.
template <class T>
std::vector<bool> Subject<T>::find_flows(std::vector<bool> flows) const {
  const std::size_t inputs = flows.size();
  flows.resize(engine_.nodes.size());
  for (const auto& node : engine_.nodes | std::views::drop(inputs)) {
    if (node->module && !erased(node->module).traits().has_backward) continue;
    bool wanted = std::ranges::any_of(node->weight_uses(),
                                      [](const auto* use) { return use->weight().trainable(); });
    for (const auto& edge : node->edges())
      wanted = wanted ||
               (flows[edge.producer->id] && erased(node->module).passes_gradient(edge.index()));
    flows[node->id] = wanted;
  }
  return flows;
}

template <class T>
void Subject<T>::provide(Slot& slot) {
  slot.gradient = buffers_.emplace_back().template reserve<T>(slot.size);
  std::fill_n(slot.gradient, slot.size, T{1});
}

template <class T>
void Subject<T>::provide_gradients(const std::vector<bool>& flows) {
  for (Node* node : forward_ | std::views::reverse) {
    if (std::ranges::none_of(node->outputs(), [](const Slot& slot) { return slot.gradient; }))
      continue;
    backward_.push_back(node);
    for (Slot& output : node->outputs()) {
      if (output.gradient == nullptr) provide(output);
    }
    for (const auto& edge : node->edges()) {
      Slot& input = edge.read().slot();
      const bool wanted =
          flows[edge.producer->id] && erased(node->module).passes_gradient(edge.index());
      if (wanted && input.gradient == nullptr) provide(*gradients_.emplace_back(&input));
    }
    for (const detail::WeightUse<T>* use : node->weight_uses()) {
      if (!use->weight().trainable()) continue;
      use->state().ensure_gradient();
      gradients_.push_back(&use->state());
    }
  }
}

template <class T>
void Subject<T>::backward(Node& node) {
  if (&node == backward_.front()) {
    for (Slot* slot : gradients_) slot->first = true;
  }
  const bool stores = erased(node.module).traits().stores_gradients;
  for (const auto* use : node.weight_uses()) {
    if (use->state().gradient != nullptr) claim<T>(use->state(), stores);
  }
  run_backward(node.module, node.call);
  for (const auto* use : node.weight_uses()) release<T>(use->state());
}

// Backward counts the outputs' gradients, the weights and what it writes. Whether it also reads the
// inputs or the outputs is the module's secret.
template <class T>
Stage Subject<T>::backward_stage(Node& node, Stage stage) {
  bool to_inputs = false;
  bool to_weights = false;
  for (const Slot* input : std::span(node.call.inputs, node.call.input_count)) {
    to_inputs = to_inputs || input->gradient != nullptr;
    if (input->gradient == nullptr) stage.bytes -= static_cast<double>(input->size * sizeof(T));
  }
  for (const auto* use : node.weight_uses()) {
    if (!use->weight().trainable()) continue;
    to_weights = true;
    stage.bytes += static_cast<double>(use->state().size * sizeof(T));
  }
  if (to_inputs && to_weights) stage.operations *= 2;
  stage.run = [this, &node] { backward(node); };
  return stage;
}

template <class T>
std::vector<Pass> Subject<T>::passes() {
  std::vector<Pass> passes(backward_.empty() ? 1 : 2);
  passes[0].name = "forward";
  passes[0].repeat = [this](std::size_t calls) {
    for (; calls > 0; --calls) {
      for (Node* node : forward_) erased(node->module).forward(node->call);
    }
  };
  for (Node* node : forward_) {
    const std::string name = detail::join(passes[0].stages.size() + 1, ' ', place_of(node->module));
    passes[0].stages.emplace_back(stage_of(name, node->module, node->call)).run = [node] {
      erased(node->module).forward(node->call);
    };
  }
  if (backward_.empty()) return passes;
  passes[1].name = "backward";
  passes[1].repeat = [this](std::size_t calls) {
    for (; calls > 0; --calls) {
      for (Node* node : backward_) backward(*node);
    }
  };
  for (std::size_t i = forward_.size(); i-- > 0;) {
    if (forward_[i]->outputs()[0].gradient != nullptr)
      passes[1].stages.push_back(backward_stage(*forward_[i], passes[0].stages[i]));
  }
  return passes;
}

template <class T>
Pass pass_of(const Compiled<T>& function, const Samples& inputs) {
  Random random;
  const auto values = std::make_shared<std::vector<std::vector<T>>>();
  std::vector<ArrayRef<T>> arrays;
  for (const nn::SampleInput& input : inputs)
    arrays.emplace_back(values->emplace_back(values_of<T>(input, random)), input.shape);
  detail::Schedule<T>& schedule = detail::Program<T>::of(function).schedule();
  detail::Program<T>::of(function).reset(batch_of(schedule.draft.blueprint, inputs));
  function.call(arrays);
  Pass pass{"forward",
            [function, values, arrays](std::size_t calls) {
              for (; calls > 0; --calls) function.call(arrays);
            },
            {}};
  for (auto& task : schedule.tasks) {
    const detail::Step<T>& step = schedule.step_of(task);
    const std::string name = detail::join(pass.stages.size() + 1, ' ', title_of(step));
    pass.stages.emplace_back(stage_of(name, step.module, task.call)).run = [&schedule, &task] {
      schedule.run(task);
    };
  }
  return pass;
}

template class Subject<float>;
template class Subject<double>;
template Pass pass_of(const Compiled<float>&, const Samples&);
template Pass pass_of(const Compiled<double>&, const Samples&);

}  // namespace tickgraph::bench
