#pragma once

// A forward Scan streams by keeping its state in delays from one block to the next.

#include "graph/access.hpp"
#include "nn/derivative/axes.hpp"
#include "nn/scan/access.hpp"
#include "nn/schedule/purity.hpp"
#include "transform/stream/streamer.hpp"

namespace tickgraph::detail {

template <class T>
std::vector<const Step<T>*> delays_of(const Blueprint<T>& body) {
  std::vector<const Step<T>*> delays;
  for (const Step<T>& step : body.steps) {
    if (step.kind == NodeKind::delay) delays.push_back(&step);
  }
  return delays;
}

/// A delay of the stream that holds the state of one in a Scan's body.
template <class T>
Var<T> delay_like(const Graph<T>& graph, const Step<T>& delay, std::size_t batch,
                  const std::string& name) {
  Shape shape = delay.outputs[0].shape;
  if (shape[0] == any) shape[0] = batch;
  std::vector<T> initial;
  while (initial.size() < shape.axes(shape[0] == any ? 1 : 0, shape.rank()).size())
    initial.insert(initial.end(), delay.values.begin(), delay.values.end());
  return graph.delay(shape, initial, {name, delay.delay_steps, delay.delay_steps > 1});
}

/// A Scan that takes one more sequence first, and keeps its state wherever that is 0.
template <class T>
AnyModule<T> standing_still(const nn::Scan<T>& scan) {
  nn::ScanBody<T> body = scan.body();
  Engine<T>& engine = engine_of<Graph>(body);
  const Var<T> moves = body.input({}, {any});
  std::vector<Node<T>*> delays;
  for (const auto& delay : engine.clock.delays()) delays.push_back(&delay->node());
  for (Node<T>* node : delays) {
    const Var<T> state = var_in<Graph>(body, Output<T>{node});
    Integers shape(state.shape().rank(), 1);
    shape[0] = -1;
    const Var<T> flag = body.apply(built_ins<T>().make("Reshape", {{"shape", shape}}), {moves})[0];
    const Var<T> next = var_in<Graph>(body, engine.source_of(*node));
    state.feed(body.apply(built_ins<T>().make("Where"), {flag, next, state})[0]);
  }
  body.inputs.insert(body.inputs.begin(), moves);
  const AnyModule<T> original = scan;
  return AnyModule<T>(nn::Scan<T>(body.inputs, body.outputs))
      .with(original.settings())
      .named(scan.name());
}

template <class T>
std::string Streamer<T>::free_name(const std::string& first, const std::string& second) {
  const std::string name = first.empty() ? second : first + '.' + second;
  return !second.empty() && names_.insert(name).second ? name : std::string();
}

/// [batch, steps]: whether each step is real.
template <class T>
Var<T> Streamer<T>::flags_of(const Signal<T>& x) {
  const Var<T> rows = add("Reshape", {add("Positions", {x.var})}, {{"shape", Integers{-1, 1}}});
  const Var<T> flags = arrived(x);
  return add("Where", {rows, flags, flags});
}

template <class T>
typename Streamer<T>::Signals Streamer<T>::inline_scan(const Signals& inputs) {
  Blueprint<T> body = ScanAccess<T>::body(*step_->module.template as<nn::Scan<T>>());
  std::vector<Output<T>> sources;
  for (std::size_t i = 0; i < body.inputs.size(); ++i) {
    const Var<T>& var = inputs[i].var;
    sources.push_back(
        output_of(inputs[i].is_timed() ? reshaped(var, without_axis(var.shape(), 1)) : var));
  }
  std::size_t given = body.inputs.size();
  for (Step<T>& step : body.steps) {
    if (step.mode == Mode::follow) step.mode = step_->mode;
    if (step.kind != NodeKind::delay) continue;
    Shape& shape = step.outputs[0].shape;
    if (shape[0] == any) shape[0] = inputs[0].var.shape()[0];
    const std::size_t size = shape.axes(shape[0] == any ? 1 : 0, shape.rank()).size();
    if (given < inputs.size()) {
      const View<const T> start = inputs[given++].var.view();
      if (step.delay_steps > 1 || start.size() > size)
        throw Error("its initial state differs by step or by row");
      step.values.assign(start.begin(), start.end());
    }
    for (std::size_t i = 0; step.values.size() < size; ++i)
      step.values.push_back(T{step.values[i]});
  }
  const std::string& name = step_->module.name();
  const Built<T> built =
      detail::build(engine_of(graph_), body, {sources, name.empty() ? name : name + '.'});
  Signals outputs;
  for (const Port port : body.outputs) {
    const Var<T> var = var_in(graph_, built[port]);
    outputs.push_back(inputs[0].with(reshaped(var, with_axis(var.shape(), 1, 1))));
  }
  if (!flag("final_state")) return outputs;
  for (const Step<T>* delay : delays_of(body)) {
    if (delay->delay_steps > 1) throw Error("its final state has several steps");
    outputs.push_back({var_in(graph_, built[delay->inputs[0]]), Kind::latest});
  }
  return outputs;
}

template <class T>
typename Streamer<T>::Signals Streamer<T>::scan() {
  const nn::Scan<T>& original = *step_->module.template as<nn::Scan<T>>();
  const Blueprint<T>& body = ScanAccess<T>::body(original);
  if (flag("reverse")) throw Error("it runs backwards in time");
  if (flag("lengths")) throw Error("it takes the sequences' lengths");
  const Signals aligned = align();
  const std::size_t sequences =
      body.inputs.size() - static_cast<std::size_t>(read_integer(setting("fixed_inputs")));
  for (std::size_t i = 0; i < aligned.size(); ++i) {
    const Signal<T>& x = aligned[i];
    if (x.is_timed() != (i < sequences) || (x.is_timed() && (x.axis != 1 || x.shares_its_axis())))
      throw Error("its time is not that of the inputs");
  }
  if (request_.single_step) return inline_scan(aligned);

  const Signal<T>& x = aligned[0];
  Vars inputs;
  if (x.lag > 0) inputs.push_back(flags_of(x));
  for (std::size_t i = 0; i < body.inputs.size(); ++i) inputs.push_back(aligned[i].var);
  Vars states;
  for (const Step<T>* delay : delays_of(body)) {
    const std::string name = free_name(original.name(), delay->outputs[0].name);
    inputs.push_back(states.emplace_back(delay_like(graph_, *delay, x.var.shape()[0], name)));
    if (aligned.size() == body.inputs.size()) continue;
    // A delay of several steps can stand still only while they are all equal.
    if (delay->delay_steps > 1 && x.lag > 0)
      throw Error("its initial state of several steps cannot wait for a lag");
    const Var<T> has_begun =
        add("Compare", {number(static_cast<double>(x.lag)), elapsed(x, x.lag + 1)},
            {{"relation", std::string("less")}});
    inputs.back() = add(
        "Where", {has_begun, inputs.back(), aligned[body.inputs.size() + states.size() - 1].var});
  }
  const AnyModule<T> module = x.lag > 0 ? standing_still(original) : step_->module;
  const Vars results = graph_.apply(
      module.with({{"initial_state", true}, {"final_state", true}, {"steps", std::int64_t{0}}}),
      inputs);
  results[0].pin(step_->mode);

  Signals outputs;
  for (std::size_t i = 0; i < body.outputs.size(); ++i) outputs.push_back(x.with(results[i]));
  for (std::size_t i = 0; i < states.size(); ++i) {
    const Var<T>& last = results[body.outputs.size() + i];
    states[i].feed(delays_of(body)[i]->delay_steps > 1 ? to_front(last, 0) : last);
    if (!flag("final_state")) continue;
    outputs.push_back({last, x.missing() == 0 && !x.ends_otherwise ? Kind::latest : Kind::unseen});
  }
  return outputs;
}

}  // namespace tickgraph::detail
