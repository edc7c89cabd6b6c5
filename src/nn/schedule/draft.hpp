#pragma once

// What the passes work on, and the one way in which they change it.

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "graph/blueprint.hpp"
#include "nn/schedule/folded_norm.hpp"

namespace tickgraph::detail {

/// A function, or a Scan's body, on its way from a graph to a schedule.
template <class T>
struct Draft {
  Blueprint<T> blueprint;           ///< Its outputs end with the Vars to keep.
  std::vector<Port> in_place = {};  ///< What the user demands.
  bool backward = false;            ///< A backward can follow a run.
  bool training = false;            ///< Steps that are not pinned may train.
  bool scanned = false;
  std::size_t sequences = 0;  ///< In a Scan: how many of the inputs, the first ones, change.

  /// One may read the weights of an earlier one.
  std::vector<std::shared_ptr<FoldedNorm<T>>> folds = {};

  bool may_train(const Step<T>& step) const {
    return step.mode == Mode::follow ? training : step.mode == Mode::training;
  }
};

/// "Linear 'hidden'", or for a fused step "Linear 'hidden' + ReLU".
template <class T>
std::string title_of(const Step<T>& step) {
  return step.fused.empty() ? place_of(step.module) : step.fused;
}

/// The values that must outlast a run: the outputs, and what feeds the delays.
template <class T>
std::vector<Port> lasting_ports(const Blueprint<T>& blueprint) {
  std::vector<Port> ports = blueprint.outputs;
  for (const Step<T>& step : blueprint.steps) {
    if (step.kind == NodeKind::delay && !step.inputs.empty()) ports.push_back(step.inputs[0]);
  }
  return ports;
}

/// By step: whether a demand depends on it, so that it must not be merged, folded or fused.
template <class T>
std::vector<bool> fixed_steps(const Draft<T>& draft) {
  std::vector<bool> fixed(draft.blueprint.steps.size());
  for (const Port port : draft.in_place) {
    fixed[port.step] = true;
    for (const Port input : draft.blueprint.steps[port.step].inputs) {
      if (draft.blueprint.steps[input.step].module) fixed[input.step] = true;
    }
  }
  return fixed;
}

/// Adds a step, and gives its outputs.
template <class T>
std::vector<Port> add_step(std::vector<Step<T>>& steps, Step<T> step) {
  std::vector<Port> ports;
  for (std::uint32_t output = 0; output < step.outputs.size(); ++output) {
    ports.push_back({static_cast<std::uint32_t>(steps.size()), output});
  }
  steps.push_back(std::move(step));
  return ports;
}

/// Makes the steps anew. `rule(index, step, steps)` gets each old one in turn, with a module's
/// inputs already among the new `steps`. It adds to these what it likes, and returns the ports that
/// stand for the old step's outputs.
template <class T, class Rule>
void rewrite_steps(Draft<T>& draft, Rule rule) {
  Blueprint<T>& blueprint = draft.blueprint;
  std::vector<std::vector<Port>> successors;
  const auto follow = [&](std::vector<Port>& ports) {
    for (Port& port : ports) port = successors[port.step][port.output];
  };
  std::vector<Step<T>> steps;
  steps.reserve(blueprint.steps.size());
  for (Step<T>& step : blueprint.steps) {
    if (step.kind == NodeKind::module) follow(step.inputs);
    successors.push_back(rule(successors.size(), std::move(step), steps));
  }
  for (Step<T>& step : steps) {
    if (step.kind == NodeKind::delay) follow(step.inputs);
  }
  follow(blueprint.inputs);
  follow(blueprint.outputs);
  follow(draft.in_place);
  blueprint.steps = std::move(steps);
}

}  // namespace tickgraph::detail
