#include <unordered_set>

#include "graph/access.hpp"
#include "train/memory.hpp"

namespace tickgraph::detail {
namespace {

template <class T>
void keep_delays(train::Memory& memory, const Graph<T>& graph) {
  State<T> state = graph.state();
  expect(memory, "count of delays", join(state.delays.size()));
  for (auto& [shape, values] : state.delays) {
    std::vector<std::uint64_t> sizes(shape.begin(), shape.end());
    memory.keep("delay.shape", sizes);
    memory.keep("delay.values", values);
    shape = sizes;
  }
  if (memory.restoring()) graph.restore(state);
}

template <class T>
void keep_noise(train::Memory& memory, const Graph<T>& graph) {
  const std::vector<Var<T>> noise = noise_of(graph);
  expect(memory, "count of noise nodes", join(noise.size()));
  for (const Var<T>& var : noise) {
    memory.keep("noise.draws", output_of(var).node->call.draws);
    if (memory.restoring()) var.invalidate();
  }
}

}  // namespace

template <class T>
std::vector<Var<T>> noise_of(const Graph<T>& graph) {
  std::vector<Var<T>> noise;
  for (const auto& node : engine_of(graph).nodes) {
    if (node && node->call.draws_noise) noise.push_back(var_in(graph, Output<T>{node.get()}));
  }
  return noise;
}

template <class T>
std::vector<NamedWeight<T>> distinct_weights(const Graph<T>& graph) {
  std::vector<NamedWeight<T>> weights;
  std::unordered_set<const void*> seen;
  for (const NamedWeight<T>& named : graph.weights()) {
    if (seen.insert(&state_of(named.weight)).second) weights.push_back(named);
  }
  return weights;
}

template <class T>
void keep_weights(train::Memory& memory, const std::vector<NamedWeight<T>>& weights) {
  expect(memory, "count of weights", join(weights.size()));
  for (const auto& [name, weight] : weights) {
    expect(memory, "weight", join(name, ' ', weight.shape()));
    std::vector<T> values(weight.view().begin(), weight.view().end());
    std::uint64_t frozen = state_of(weight).frozen ? 1 : 0;
    memory.keep(join("weight.", name), values);
    memory.keep("frozen", frozen);
    if (!memory.restoring()) continue;
    weight.set(ArrayRef<T>(values, weight.shape()));
    if (state_of(weight).frozen == (frozen != 0)) continue;
    frozen != 0 ? Parameter<T>(weight).freeze() : Parameter<T>(weight).unfreeze();
  }
}

template <class T>
void keep_model(train::Memory& memory, const Graph<T>& graph) {
  expect(memory, "type", sizeof(T) == sizeof(float) ? "float" : "double");
  keep_weights(memory, distinct_weights(graph));
  keep_noise(memory, graph);
  keep_delays(memory, graph);
}

template <class T>
void keep_optimizer(train::Memory& memory, const optim::Optimizer<T>& optimizer) {
  optim::OptimizerState<T> state = optimizer.state();
  expect(memory, "optimizer", state.rule);
  memory.keep("optimizer.steps", state.steps);
  memory.keep("optimizer.learning_rate", state.learning_rate);
  memory.keep("optimizer.momentum", state.momentum);
  memory.keep("optimizer.parameter_steps", state.parameter_steps);

  // Which arrays there are depends on the momentum, which may have been annealed.
  auto arrays = std::exchange(state.arrays, {});
  std::uint64_t count = arrays.size();
  memory.keep("optimizer.arrays", count);
  for (std::uint64_t i = 0; i < count; ++i) {
    std::string name;
    std::vector<T> values;
    if (!memory.restoring()) {
      auto entry = arrays.extract(arrays.begin());
      name = entry.key();
      values = std::move(entry.mapped());
    }
    memory.keep("optimizer.array", name);
    memory.keep(join("optimizer.", name), values);
    state.arrays[name] = std::move(values);
  }
  if (memory.restoring()) optimizer.restore(state);
}

template std::vector<Var<float>> noise_of(const Graph<float>&);
template std::vector<NamedWeight<float>> distinct_weights(const Graph<float>&);
template void keep_weights(train::Memory&, const std::vector<NamedWeight<float>>&);
template void keep_model(train::Memory&, const Graph<float>&);
template void keep_optimizer(train::Memory&, const optim::Optimizer<float>&);
template std::vector<Var<double>> noise_of(const Graph<double>&);
template std::vector<NamedWeight<double>> distinct_weights(const Graph<double>&);
template void keep_weights(train::Memory&, const std::vector<NamedWeight<double>>&);
template void keep_model(train::Memory&, const Graph<double>&);
template void keep_optimizer(train::Memory&, const optim::Optimizer<double>&);

}  // namespace tickgraph::detail
