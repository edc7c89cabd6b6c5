#include "transform/compile/program.hpp"

#include <algorithm>
#include <utility>

#include "graph/access.hpp"
#include "graph/clone.hpp"
#include "kernels/parallel.hpp"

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
Draft<T> with_computed_outputs(Draft<T> draft) {
  Blueprint<T>& blueprint = draft.blueprint;
  for (Port& output : blueprint.outputs) {
    const Step<T>& step = blueprint.steps[output.step];
    if (step.module) continue;
    Step<T> copy{.outputs = step.outputs, .inputs = {output}, .module = Copy<T>()};
    output = add_step(blueprint.steps, std::move(copy)).front();
  }
  return draft;
}

/// A graph with copies of the blueprint's delays, which nothing feeds.
template <class T>
Graph<T> clone_delays(const Graph<T>& source, const Blueprint<T>& blueprint) {
  Blueprint<T> delays;
  for (const Step<T>& step : blueprint.steps) {
    if (step.kind == NodeKind::delay) delays.steps.emplace_back(step).inputs.clear();
  }
  return clone(source, std::move(delays), {});
}

}  // namespace

template <class T>
Program<T>::Program(const Graph<T>& source, Draft<T> draft)
    : holder_(clone_delays(source, draft.blueprint)),
      engine_(engine_of(holder_)),
      schedule_(with_computed_outputs(std::move(draft))) {
  const Blueprint<T>& blueprint = schedule_.draft.blueprint;
  for (const Port port : blueprint.inputs) {
    const auto& input = blueprint.steps[port.step].outputs[0];
    inputs_.push_back({&engine_.add_input(input.name, input.shape), &schedule_.slot(port)});
  }
  // Results must outlast a tick, and a demand for a value's place comes first.
  std::vector<bool> spoken_for(schedule_.values.size());
  for (const Port port : schedule_.draft.in_place) spoken_for[schedule_.index_of(port)] = true;
  for (const Port port : blueprint.outputs) {
    outputs_.push_back(&schedule_.slot(port));
    spoken_for[schedule_.index_of(port)] = true;
  }
  this->slots = outputs_.data();
  auto delays = engine_.clock.delays();
  auto delay = delays.begin();
  for (std::uint32_t i = 0; i < blueprint.steps.size(); ++i) {
    const Step<T>& step = blueprint.steps[i];
    if (step.kind == NodeKind::delay) add_loop(**delay++, i, spoken_for);
    if (step.module) weights_.follow(step.module.weights());
    if (step.parameter) weights_.follow(step.parameter->weight);
  }
  for (const auto& fold : schedule_.draft.folds) weights_.follow(fold->sources());
  const auto is_plain = [](const Loop& loop) { return !loop.delay->is_window(); };
  plain_loops_ = std::ranges::partition(loops_, is_plain).begin() - loops_.begin();
}

template <class T>
void Program<T>::add_loop(Delay<T>& delay, std::uint32_t step, std::vector<bool>& spoken_for) {
  Loop& loop = loops_.emplace_back(Loop{&delay, &schedule_.slot({step})});
  for (const Port port : schedule_.draft.blueprint.steps[step].inputs) {
    const std::uint32_t value = schedule_.index_of(port);
    loop.feed = &schedule_.now[value];
    if (delay.is_window()) continue;
    loop.may_lend = schedule_.values[value].placed && !spoken_for[value];
    spoken_for[value] = true;
  }
}

template <class T>
void Program<T>::prepare() {
  if (!weights_.fresh) {
    if (weights_.is_being_edited())
      refuse("a compiled function cannot run while edit() has its flat vector open");
    schedule_.follow_weights();
    weights_.fresh = true;
  }
  if (const int count = kernels::threads_now(); count != std::exchange(threads_, count)) {
    prepared_ = false;
    seen_.forget();
  }
  if (prepared_) return;
  for (const Loop& loop : loops_) *loop.slot = loop.delay->slot();
  try {
    if (!seen_.recall()) {
      schedule_.find_shapes();
      if (schedule_.lay_out(1)) seen_.forget();
      seen_.remember();
    }
    schedule_.bind(block_.reserve_bytes(schedule_.bytes()));
  } catch (...) {
    seen_.forget();
    throw;
  }
  can_tick_ = true;
  for (const Loop& loop : loops_) {
    const bool fits = loop.feed != nullptr && loop.delay->fits(loop.feed->shape);
    if (fits && loop.may_lend) loop.feed->data = loop.delay->spare();
    can_tick_ = can_tick_ && fits;
  }
  prepared_ = true;
}

template <class T>
void Program<T>::set_inputs(std::span<const ArrayRef<T>> inputs) {
  if (inputs.size() != inputs_.size()) {
    throw Error("the number of inputs of the compiled function must be ", inputs_.size(), ", got ",
                inputs.size());
  }
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto [node, slot] = inputs_[i];
    engine_.set(*node, inputs[i]);
    prepared_ = prepared_ && slot->shape == node->call.outputs->shape;
    *slot = *node->call.outputs;
  }
}

template <class T>
void Program<T>::call(std::span<const ArrayRef<T>> inputs) {
  engine_.evaluator.check_idle();
  this->ready = 0;
  has_inputs_ = current_ = false;
  bool refilled = inputs.size() == inputs_.size();
  for (std::size_t i = 0; refilled && i < inputs.size(); ++i)
    refilled = refill(*inputs_[i].slot, inputs[i]);
  if (!refilled) set_inputs(inputs);
  has_inputs_ = true;
  compute();
}

template <class T>
inline void Program<T>::compute() {
  this->ready = 0;
  current_ = false;
  const typename Evaluator<T>::Running running(engine_.evaluator);
  if (!prepared_ || !weights_.fresh || kernels::threads_now() != threads_) prepare();
  schedule_.run();
  this->ready = catalogue.output_count;
  current_ = true;
  // A statistic that the run itself has moved is no reason for the next tick to run again.
  if (!weights_.fresh) prepare();
}

template <class T>
void Program<T>::prepare_tick() {
  for (const Loop& loop : loops_) {
    if (loop.feed != nullptr) continue;
    throw Error("tick: nothing feeds ", engine_.names.place({&loop.delay->node()}));
  }
  if (!has_inputs_ && !inputs_.empty()) {
    refuse("tick: the compiled function has no inputs yet; call it first");
  }
  if (!current_ || !weights_.fresh) compute();
  for (const Loop& loop : loops_) {
    if (!loop.delay->fits(loop.feed->shape)) loop.delay->refuse(loop.feed->shape, engine_.names);
  }
}

template <class T>
void Program<T>::tick() {
  engine_.evaluator.check_idle();
  if (loops_.empty()) return;
  if (!current_ || !weights_.fresh || !can_tick_) prepare_tick();
  const std::span<const Loop> plain(loops_.data(), plain_loops_);
  for (const Loop& loop : plain) loop.delay->take(*loop.feed);
  for (const Loop& loop : std::span(loops_).subspan(plain_loops_)) {
    loop.delay->append(*loop.feed);
    loop.slot->data = loop.delay->slot().data;
  }
  for (const Loop& loop : plain) {
    loop.delay->advance();
    loop.slot->data = loop.delay->slot().data;
    if (loop.may_lend) loop.feed->data = loop.delay->spare();
  }
  current_ = false;
}

// A failure may leave the delays' values at new addresses, so `prepare` looks them up again.

template <class T>
void Program<T>::restore(const State<T>& state) {
  engine_.evaluator.check_idle();
  prepared_ = current_ = false;
  holder_.restore(state);
}

template <class T>
void Program<T>::reset(std::optional<std::size_t> batch) {
  engine_.evaluator.check_idle();
  prepared_ = current_ = false;
  engine_.clock.reset(batch);
}

template <class T>
std::size_t Program<T>::memory_bytes() const {
  std::size_t bytes = block_.capacity_bytes();
  for (const Source& input : inputs_) bytes += input.node->storage.capacity_bytes();
  return bytes;
}

template class Program<float>;
template class Program<double>;

}  // namespace tickgraph::detail
