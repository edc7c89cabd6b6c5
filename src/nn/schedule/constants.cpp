#include <algorithm>

#include "nn/schedule/passes.hpp"
#include "nn/schedule/purity.hpp"

namespace tickgraph::detail {
namespace {

/// Runs the step in a graph of its own, and adds a constant for each output.
template <class T>
std::vector<Port> add_results(const Step<T>& step, std::vector<Step<T>>& steps) {
  const Graph<T> graph;
  graph.set_training(step.mode == Mode::training);
  std::vector<Var<T>> inputs;
  for (const Port input : step.inputs) {
    const Step<T>& constant = steps[input.step];
    inputs.push_back(graph.constant({constant.values, constant.outputs[0].shape}));
  }
  std::vector<Port> ports;
  for (const Var<T>& output : graph.apply(step.module, inputs)) {
    const View<const T> values = output.view();
    Step<T> constant{.kind = NodeKind::constant, .outputs = {step.outputs[ports.size()]}};
    constant.values.assign(values.begin(), values.end());
    ports.push_back(add_step(steps, std::move(constant)).front());
  }
  return ports;
}

}  // namespace

template <class T>
void fold_constants(Draft<T>& draft) {
  // Such a draft is rewritten when its node is added, and building or loading computes nothing.
  if (draft.backward) return;
  const std::vector<bool> fixed = fixed_steps(draft);
  rewrite_steps(draft, [&](std::size_t index, Step<T>&& step, std::vector<Step<T>>& steps) {
    const auto is_constant = [&](Port port) { return steps[port.step].kind == NodeKind::constant; };
    const bool folds = step.module && !fixed[index] &&
                       std::ranges::all_of(step.inputs, is_constant) &&
                       step.module.weights().empty() && is_pure(step.module);
    return folds ? add_results(step, steps) : add_step(steps, std::move(step));
  });
}

template void fold_constants(Draft<float>&);
template void fold_constants(Draft<double>&);

}  // namespace tickgraph::detail
