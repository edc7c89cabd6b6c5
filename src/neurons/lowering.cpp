#include "neurons/lowering.hpp"

#include <algorithm>

#include "modules/fused_activation.hpp"
#include "tickgraph/modules/concatenate.hpp"
#include "tickgraph/modules/sparse_linear.hpp"

namespace tickgraph::detail {
namespace {

using neurons::Kind;

/// Gathers the units of a `SparseLinear`.
class SparseDraft {
 public:
  void add_relay(std::size_t parent, const nn::Activation& activation = {}) {
    options_.relays.emplace_back(parents_.size());
    parents_.push_back({Size(parent)});
    options_.activations.push_back(activation);
  }

  void add_neuron(const UnitState& unit) {
    parents_.emplace_back(unit.parents.begin(), unit.parents.end());
    options_.activations.push_back(unit.activation);
  }

  nn::SparseLinear<double> finish() const { return nn::SparseLinear<double>(parents_, options_); }

 private:
  std::vector<std::vector<Size>> parents_;
  nn::SparseLinearOptions options_;
};

/// No parameter lies behind a node, so one whose function has no derivative just ends a gradient.
nn::Activation node_activation(const nn::Activation& activation) {
  if (FusedActivation(activation).has_derivative()) return activation;
  const auto function = [activation](double x) {
    FusedActivation(activation).apply(&x, &x, 1);
    return x;
  };
  return {function, [](double /*x*/) { return 0.0; }};
}

Var<double> activated(const NetworkState& network, const Var<double>& inputs) {
  const auto is_plain = [](const UnitState* unit) {
    return FusedActivation(unit->activation).is_identity();
  };
  if (std::ranges::all_of(network.inputs, is_plain)) return inputs;
  SparseDraft draft;
  for (std::size_t i = 0; i < network.inputs.size(); ++i) {
    draft.add_relay(i, network.inputs[i]->activation);
  }
  return draft.finish()(inputs);
}

nn::SparseLinear<double> units_module(NetworkState& network) {
  SparseDraft draft;
  std::size_t next_input = network.units.size();
  for (const auto& unit : network.units) {
    if (unit->kind == Kind::node) draft.add_relay(unit->index, node_activation(unit->activation));
    if (unit->kind == Kind::input) draft.add_relay(next_input++);
    if (unit->kind == Kind::neuron) draft.add_neuron(*unit);
  }
  nn::SparseLinear<double> module = draft.finish().named("neurons");
  network.make_parameters();
  module.parameters([&](std::string_view name, Parameter<double>& parameter) {
    parameter = name == "weight" ? network.parameters->weight : network.parameters->bias;
  });
  return module;
}

}  // namespace

Lowered lower(NetworkState& network) {
  network.close_gaps();
  std::vector<double> initial;
  initial.reserve(network.units.size());
  for (const auto& unit : network.units) initial.push_back(unit->initial);
  SparseDraft outputs;
  for (const UnitState* output : network.outputs) outputs.add_relay(output->index);

  const Graph<double> graph;
  Lowered lowered;
  lowered.inputs = graph.input("inputs", {any, network.inputs.size()});
  lowered.values = graph.delay({any, initial.size()}, initial, {.name = "values"});
  const auto read = nn::Concatenate<double>()(lowered.values, activated(network, lowered.inputs));
  lowered.next = units_module(network)(read).named("next");
  lowered.values.feed(lowered.next);
  lowered.outputs = outputs.finish()(lowered.next).named("outputs");
  return lowered;
}

const Lowered& ticking(NetworkState& network) {
  if (!network.graphs.ticking.next) network.graphs.ticking = lower(network);
  return network.graphs.ticking;
}

}  // namespace tickgraph::detail
