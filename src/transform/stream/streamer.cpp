#include "transform/stream/streamer.hpp"

#include <algorithm>
#include <utility>

#include "graph/access.hpp"
#include "nn/derivative/axes.hpp"
#include "nn/schedule/purity.hpp"
#include "transform/stream/history.hpp"
#include "transform/stream/scans.hpp"
#include "transform/stream/steps.hpp"
#include "transform/stream/windows.hpp"

namespace tickgraph {
namespace detail {

void refuse_whole_sequence() { throw Error("it needs the whole sequence"); }
void refuse_change_of_rate() {
  throw Error("it changes the number of steps, so a step in is not a step out");
}
void refuse_unseen() {
  throw Error("it reads steps that only the end of the sequence would bring");
}

template <class T>
Streamer<T>::Streamer(const Graph<T>& source, Blueprint<T> blueprint, const StreamRequest& request)
    : source_(source),
      blueprint_(std::move(blueprint)),
      request_(request),
      graph_(GraphOptions{.seed = engine_of(source).seed}) {
  for (const Step<T>& step : blueprint_.steps) {
    for (const auto& output : step.outputs) names_.insert(output.name);
  }
}

template <class T>
typename Streamer<T>::Vars Streamer<T>::run(const Vars& inputs, const Settings& changes) const {
  Vars outputs =
      graph_.apply(changes.empty() ? step_->module : step_->module.with(changes), inputs);
  // A batch's own moments would be those of one block.
  const bool holds_still = step_->mode == Mode::follow && step_->module.type() == "BatchNorm";
  outputs[0].pin(holds_still ? Mode::inference : step_->mode);
  return outputs;
}

template <class T>
Var<T> Streamer<T>::add(std::string_view type, const Vars& inputs, const Settings& settings) const {
  return graph_.apply(built_ins<T>().make(type, settings), inputs)[0];
}

template <class T>
const Shape& Streamer<T>::shape_of_input(std::size_t index) const {
  const Port port = step_->inputs[index];
  return blueprint_.steps[port.step].outputs[port.output].shape;
}

template <class T>
Signal<T> Streamer<T>::add_input(const Step<T>& step, std::size_t axis) {
  const auto& [declared, name, tracked] = step.outputs[0];
  if (axis == any) return {graph_.input(name, declared)};
  Shape shape = declared;
  shape[axis] = request_.single_step ? 1 : any;
  Var<T> var = graph_.input(name, request_.single_step ? without_axis(shape, axis) : shape);
  if (request_.single_step) var = reshaped(var, shape);
  Signal<T> signal{var, Kind::timed, axis};
  if (!clock_.var) clock_ = signal;
  return signal;
}

template <class T>
typename Streamer<T>::Signals Streamer<T>::add_step() {
  const Step<T>& step = *step_;
  if (step.kind == NodeKind::constant)
    return {{graph_.constant({step.values, step.outputs[0].shape})}};
  if (step.parameter) {
    const Parameter<T> parameter(step.parameter->weight);
    return {{var_in(graph_, {&engine_of(graph_).add_parameter(step.parameter->name, parameter)})}};
  }
  if (!step.module)
    throw Error("it ticks once a call, whatever the block; a Scan runs it for each step");
  const auto has = [&](Kind kind) {
    return std::ranges::count(inputs_, kind, &Signal<T>::kind) > 0;
  };
  if (has(Kind::unseen)) refuse_unseen();
  if (!has(Kind::timed)) {
    Vars inputs;
    for (const Signal<T>& input : inputs_) inputs.push_back(input.var);
    Signals outputs;
    for (const Var<T>& var : run(inputs))
      outputs.push_back({var, has(Kind::latest) ? Kind::latest : Kind::fixed});
    return outputs;
  }
  if (has(Kind::latest)) throw Error("its steps read the last one, so it needs the whole sequence");
  if (step.module.template as<nn::Scan<T>>()) return scan();
  if (!is_the_librarys(step.module)) return by_reach();
  for (const auto rule :
       {&Streamer::convolve_or_pool, &Streamer::convolve_transposed, &Streamer::pad,
        &Streamer::upsample, &Streamer::slice, &Streamer::join_in_time, &Streamer::pick,
        &Streamer::accumulate, &Streamer::reshape, &Streamer::transpose}) {
    Signals outputs = (this->*rule)();
    if (outputs.empty()) continue;
    const Signal<T>& x = *first_timed(inputs_);
    Signal<T>& y = outputs[0];
    const bool pads_end =
        y.missing() * y.rate.down * x.rate.up > x.missing() * x.rate.down * y.rate.up;
    if (y.is_timed() && x.missing() < 0 && pads_end) y.ends_otherwise = true;
    return outputs;
  }
  return each_step();
}

// With these, the walk goes on past a refusal and finds the others.
template <class T>
typename Streamer<T>::Signals Streamer<T>::stand_ins() const {
  const auto timed = first_timed(inputs_);
  Signals outputs;
  for (const auto& output : step_->outputs) {
    Shape shape = output.shape;
    const bool keeps_time =
        timed != inputs_.end() && timed->axis < shape.rank() &&
        shape[timed->axis] == shape_of_input(timed - inputs_.begin())[timed->axis];
    if (keeps_time) shape[timed->axis] = timed->var.shape()[timed->axis];
    outputs.push_back((keeps_time ? *timed : Signal<T>()).with(graph_.input({}, shape)));
  }
  return outputs;
}

template <class T>
void Streamer<T>::check_single_step(const Signals& results) const {
  for (const Signal<T>& result : results) {
    if (!request_.single_step || !result.is_timed()) continue;
    if (result.rate != Rate()) refuse_change_of_rate();
    if (result.lag > 0) throw Error("it looks ahead by ", result.lag, " steps");
  }
}

template <class T>
Var<T> Streamer<T>::finish_output(Port port, std::size_t& latency) {
  Signal<T> signal = signals_[port.step][port.output];
  Var<T> var = signal.var;
  if (signal.kind == Kind::unseen) refuse_unseen();
  if (signal.is_timed()) {
    signal = settled(signal);
    check_single_step({signal});
    latency = static_cast<std::size_t>(signal.lag);
    var = blanked(signal, 0);
    if (request_.single_step && !signal.shares_its_axis())
      var = reshaped(var, without_axis(var.shape(), signal.axis));
  }
  const std::string& name = blueprint_.steps[port.step].outputs[port.output].name;
  if (name.empty() || blueprint_.steps[port.step].kind == NodeKind::input || !names_.erase(name))
    return var;
  return (var.name().empty() ? var : add("Activate", {var})).named(name);
}

template <class T>
Stream<T> Streamer<T>::build() && {
  std::string refusals;
  const auto attempt = [&](const std::string& place, const auto& action) {
    try {
      action();
      return true;
    } catch (const Error& error) {
      const std::string_view reason = error.what();
      refusals +=
          reason.starts_with(place) ? join("\n  ", reason) : join("\n  ", place, ": ", reason);
      return false;
    }
  };
  Vars inputs;
  for (const Step<T>& step : blueprint_.steps) {
    step_ = &step;
    if (signals_.size() < blueprint_.inputs.size()) {
      const std::size_t first = engine_of(graph_).nodes.size();
      signals_.push_back({add_input(step, request_.axes[signals_.size()])});
      inputs.push_back(var_in(graph_, {engine_of(graph_).nodes[first].get()}));
      continue;
    }
    inputs_.clear();
    for (std::size_t i = 0; step.module && i < step.inputs.size(); ++i)
      inputs_.push_back(signals_[step.inputs[i].step][step.inputs[i].output]);
    Signals results;
    const std::string place =
        step.module ? place_of(step.module) : engine_of(source_).names.place(step.origin);
    const bool works = attempt(place, [&] { check_single_step(results = add_step()); });
    signals_.push_back(works ? results : stand_ins());
  }
  Vars outputs;
  std::vector<std::size_t> latencies;
  for (const Port port : blueprint_.outputs) {
    attempt(join("output ", latencies.size()),
            [&] { outputs.push_back(finish_output(port, latencies.emplace_back())); });
  }
  if (!refusals.empty()) throw Error("it cannot stream:", refusals);
  if (age_) {
    const Var<T> steps = add("Positions", {clock_.var}, {{"axis", as_signed(clock_.axis)}});
    const Var<T> count = add("Sum", {add("Compare", {steps, steps})});
    const auto limit = round_up(static_cast<std::size_t>(greatest_age_),
                                static_cast<std::size_t>(block_multiple_));
    age_.feed(add("Minimum", {add("Add", {age_, count}), number(static_cast<double>(limit))}));
  }
  Stream<T> stream(graph_, std::move(latencies), static_cast<std::size_t>(block_multiple_));
  stream.inputs = std::move(inputs);
  stream.outputs = std::move(outputs);
  return stream;
}

template <class T>
Stream<T> make_stream(const Graph<T>& graph, const std::vector<Var<T>>& inputs,
                      const std::vector<Var<T>>& outputs, const StreamRequest& request) {
  const Engine<T>& engine = engine_of(graph);
  Blueprint<T> blueprint =
      describe<T>(engine, outputs_of(engine, inputs), outputs_of(engine, outputs));
  return Streamer<T>(graph, std::move(blueprint), request).build();
}

template decltype(make_stream<float>) make_stream<float>;
template decltype(make_stream<double>) make_stream<double>;

}  // namespace detail

template <class T>
Stream<T> streaming(const Graph<T>& graph, const std::vector<Var<T>>& inputs,
                    const std::vector<Var<T>>& outputs, const StreamOptions& options) {
  try {
    const std::size_t axis = options.axis;
    const auto has_axis = [&](const Var<T>& input) { return axis < input.shape().rank(); };
    const auto is_open = [&](const Var<T>& input) {
      return has_axis(input) && input.shape()[axis] == any;
    };
    if (std::ranges::none_of(inputs, has_axis))
      throw Error("no input has an axis ", options.axis, " to be time");
    // Without an open size there, the input with the most axes says how long the sequence is.
    const auto rank = [](const Var<T>& input) { return input.shape().rank(); };
    const std::size_t length = std::ranges::any_of(inputs, is_open)
                                   ? any
                                   : std::ranges::max(inputs, {}, rank).shape()[axis];
    detail::StreamRequest request;
    for (const Var<T>& input : inputs)
      request.axes.push_back(has_axis(input) && input.shape()[axis] == length ? axis : any);
    return detail::make_stream(graph, inputs, outputs, request);
  } catch (...) {
    detail::rethrow_at("streaming");
  }
}

template decltype(streaming<float>) streaming<float>;
template decltype(streaming<double>) streaming<double>;

}  // namespace tickgraph
