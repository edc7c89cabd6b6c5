#include "transform/compile/program.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "graph/access.hpp"
#include "graph/clone.hpp"
#include "tickgraph/kernels/machine.hpp"

namespace tickgraph::detail {
namespace {

template <class T>
struct Copy : Module<Copy<T>, T> {
  static constexpr auto type = "Copy";

  void setup(Setup<T>& s) const { s.output(s.input(0)); }
  void forward(Forward<T>& c) const { std::ranges::copy(c.input(0), c.output(0).data()); }
};

/// Has a module compute every output, so that none changes with the next input, tick or write.
template <class T>
void copy_bare_outputs(Blueprint<T>& blueprint) {
  for (Port& output : blueprint.outputs) {
    const Step<T>& step = blueprint.steps[output.step];
    if (step.module) continue;
    Step<T> copy{.outputs = step.outputs, .inputs = {output}, .module = Copy<T>()};
    output = add_step(blueprint.steps, std::move(copy)).front();
  }
}

template <class T>
std::vector<std::size_t> delay_steps(const Blueprint<T>& blueprint) {
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < blueprint.steps.size(); ++i) {
    if (blueprint.steps[i].kind == NodeKind::delay) indices.push_back(i);
  }
  return indices;
}

/// A graph with copies of the blueprint's delays, which nothing feeds.
template <class T>
Graph<T> clone_delays(const Graph<T>& source, const Blueprint<T>& blueprint) {
  Blueprint<T> delays;
  for (const std::size_t i : delay_steps(blueprint)) {
    delays.steps.emplace_back(blueprint.steps[i]).inputs.clear();
  }
  return clone(source, std::move(delays), {});
}

}  // namespace

template <class T>
Program<T>::Program(const Graph<T>& source, Draft<T> draft)
    : holder_(clone_delays(source, draft.blueprint)), engine_(engine_of(holder_)) {
  Blueprint<T>& blueprint = draft.blueprint;
  copy_bare_outputs(blueprint);
  const std::vector<Turn> turns = schedule(draft);
  follow_weights(draft);

  std::vector<Slot<T>*> sources(blueprint.steps.size());
  for (const Port port : blueprint.inputs) {
    const auto& input = blueprint.steps[port.step].outputs[0];
    inputs_.push_back({&engine_.add_input(input.name, input.shape)});
    sources[port.step] = inputs_.back().node->call.outputs;
  }
  std::vector<std::vector<Port>> feeds;
  for (const auto& delay : engine_.clock.delays()) loops_.push_back({delay.get(), nullptr});
  for (const std::size_t i : delay_steps(blueprint)) {
    sources[i] = &loops_[feeds.size()].delay->slot();
    feeds.push_back(blueprint.steps[i].inputs);
  }
  outputs_ = blueprint.outputs;
  folds_ = std::move(draft.folds);
  plan_.emplace(std::move(blueprint), turns, sources);
  for (std::size_t i = 0; i < feeds.size(); ++i) {
    if (!feeds[i].empty()) loops_[i].source = &plan_->slot(feeds[i][0]);
  }
}

template <class T>
void Program<T>::follow_weights(const Draft<T>& draft) {
  std::unordered_set<const void*> followed;
  const auto follow = [&](const std::vector<NamedWeight<T>>& weights) {
    for (const auto& [name, weight] : weights) {
      if (followed.insert(&state_of(weight)).second) followers_.emplace_back(*this, weight);
    }
  };
  for (const Step<T>& step : draft.blueprint.steps) {
    if (step.module) follow(step.module.weights());
    if (step.parameter) follow({*step.parameter});
  }
  for (const FoldedNorm<T>& fold : draft.folds) follow(fold.sources());
}

template <class T>
void Program<T>::derive_from_weights() {
  for (const Follower& follower : followers_) {
    if (state_of(follower.weight()).open_edits != 0) {
      throw Error("a compiled function cannot run while edit() has its flat vector open");
    }
  }
  plan_->find_parameters();
  for (FoldedNorm<T>& fold : folds_) fold.refresh();
  derived_ = true;
}

template <class T>
void Program<T>::call(std::span<const ArrayRef<T>> inputs) {
  engine_.evaluator.check_idle();
  has_inputs_ = has_results_ = current_ = false;
  if (inputs.size() != inputs_.size()) {
    throw Error("the number of inputs of the compiled function must be ", inputs_.size(), ", got ",
                inputs.size());
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Input& input = inputs_[i];
    engine_.set(*input.node, inputs[i]);
    const Shape& shape = input.node->call.outputs->shape;
    if (shape == input.planned) continue;
    input.planned = shape;
    planned_threads_ = 0;
  }
  has_inputs_ = true;
  compute();
}

template <class T>
void Program<T>::compute() {
  has_results_ = false;
  const typename Evaluator<T>::Running running(engine_.evaluator);
  if (!derived_) derive_from_weights();
  // Modules size their scratch by the number of threads.
  if (const int count = threads(); count != planned_threads_) {
    planned_threads_ = 0;
    plan_->prepare();
    planned_threads_ = count;
  }
  plan_->run();
  has_results_ = current_ = true;
}

template <class T>
void Program<T>::tick() {
  engine_.evaluator.check_idle();
  if (loops_.empty()) return;
  for (const Loop& loop : loops_) {
    if (loop.source != nullptr) continue;
    throw Error("tick: nothing feeds ", engine_.names.place({&loop.delay->node()}));
  }
  if (!has_inputs_ && !inputs_.empty()) {
    throw Error("tick: the compiled function has no inputs yet; call it first");
  }
  if (!current_) compute();
  for (const Loop& loop : loops_) loop.delay->take(*loop.source, engine_.names);
  for (const Loop& loop : loops_) loop.delay->advance();
  current_ = false;
}

template <class T>
void Program<T>::restore(const State<T>& state) {
  holder_.restore(state);
  planned_threads_ = 0;
  current_ = false;
}

template <class T>
void Program<T>::reset(std::optional<std::size_t> batch) {
  engine_.clock.reset(batch);
  if (batch) planned_threads_ = 0;
  current_ = false;
}

template <class T>
View<const T> Program<T>::result(std::size_t index) const {
  if (!has_results_) throw Error("the compiled function has no results: its last run failed");
  return plan_->slot(outputs_[index]).view();
}

template <class T>
std::size_t Program<T>::memory_bytes() const {
  std::size_t bytes = plan_->block_bytes();
  for (const Input& input : inputs_) bytes += input.node->storage.capacity_bytes();
  return bytes;
}

template class Program<float>;
template class Program<double>;

}  // namespace tickgraph::detail
