#include "graph/clone.hpp"

#include <algorithm>
#include <unordered_map>

#include "graph/access.hpp"

namespace tickgraph::detail {
namespace {

template <class T>
void copy_state(const Delay<T>& from, Delay<T>& to) {
  to.reserve(from.shape());
  to.reset(from.shape());
  for (std::size_t step = 0; step < from.steps(); ++step) {
    std::copy_n(from.at(step), from.size(), to.at(step));
  }
}

}  // namespace

template <class T>
void duplicate_weights(Blueprint<T>& blueprint) {
  // The originals are kept, so that no address comes up twice.
  std::unordered_map<const void*, std::pair<Weight<T>, Weight<T>>> copies;
  const auto replace = [&](std::string_view /*name*/, Weight<T>& weight) {
    auto found = copies.find(&state_of(weight));
    if (found == copies.end()) {
      found = copies.try_emplace(&state_of(weight), weight, duplicate(weight)).first;
    }
    weight = found->second.second;
  };
  for (Step<T>& step : blueprint.steps) {
    if (step.module) erased(step.module).visit_weights(replace);
    if (step.parameter) replace({}, step.parameter->weight);
  }
}

template <class T>
Graph<T> clone(const Graph<T>& source, Blueprint<T> blueprint, const CloneOptions& options) {
  const Engine<T>& from = engine_of(source);
  Graph<T> copy(GraphOptions{.seed = from.seed});
  Engine<T>& to = engine_of(copy);
  to.children = from.children;
  to.set_training(from.evaluator.environment.training);
  if (!options.share_parameters) duplicate_weights(blueprint);
  const Built<T> built = build(to, blueprint, {.keep_noise = true});

  to.origin.source = GraphAccess<T>::shared(source);
  for (std::uint32_t i = 0; i < blueprint.steps.size(); ++i) {
    const Step<T>& step = blueprint.steps[i];
    const auto [node, first] = step.origin;
    for (std::uint32_t output = 0; output < step.outputs.size(); ++output) {
      to.origin.outputs.emplace(from.key({node, first + output}), to.key(built[{i, output}]));
    }
    if (step.kind == NodeKind::input && node->valid) {
      to.set(*built.steps[i].node, step.origin.slot().view());
    } else if (step.kind == NodeKind::delay) {
      copy_state(from.clock.delay(*node), to.clock.delay(*built.steps[i].node));
    }
  }
  return copy;
}

template void duplicate_weights(Blueprint<float>&);
template void duplicate_weights(Blueprint<double>&);
template Graph<float> clone(const Graph<float>&, Blueprint<float>, const CloneOptions&);
template Graph<double> clone(const Graph<double>&, Blueprint<double>, const CloneOptions&);

}  // namespace tickgraph::detail
