#include "onnx/scan_maker.hpp"

#include <algorithm>

namespace tickgraph::formats::onnx {
namespace {

/// A delay has its free size first, and at least one axis.
Dims delay_dims(const Dims& dims) {
  return dims.empty() ? Dims{1} : picked(dims, free_axis_first(dims));
}

}  // namespace

ScanMaker::ScanMaker(Builder& builder, const Values& starts)
    : builder_(builder), first_step_(builder.plan.net.steps.size()) {
  for (const Value& start : starts) {
    const Dim first = delay_dims(start.dims())[0];
    if (batch_.fixed() && !first.fixed()) batch_ = first;
  }
}

/// `any` if there is none. A Scan checks when it runs that two free sizes are one batch.
std::size_t ScanMaker::batch_axis(const Dims& dims) const {
  const auto found = std::ranges::find(dims, batch_);
  if (found != dims.end()) return static_cast<std::size_t>(found - dims.begin());
  return !batch_.fixed() && !dims.empty() && !dims[0].fixed() ? 0 : any;
}

/// Stores the batch first, and the axis `then` after it. What has no batch is repeated for it.
Value ScanMaker::with_batch_first(const Value& value, std::size_t batch, std::size_t then) {
  Value moved = builder_.measured(value);
  if (batch == any) {
    Dims dims = moved.dims();
    dims.insert(dims.begin(), batch_);
    moved = builder_.expanded(builder_.unsqueezed(moved, {0}), dims);
  }
  Order order{batch == any ? 0 : batch};
  if (then != any) order.push_back(batch == any ? then + 1 : then);
  return builder_.dense(builder_.transposed(moved, completed(order, moved.rank())));
}

/// From the batch first to a value of this rank, whose axis `batch` it is.
Value ScanMaker::as_in_file(const Value& stored, std::size_t batch, std::size_t rank) {
  if (batch == any) return builder_.element(stored, 0, 0);
  return builder_.transposed(stored, inverse(completed({batch}, rank)));
}

Value ScanMaker::add_sequence(const Value& sequence, std::size_t axis) {
  Dims dims = sequence.dims();
  dims.erase(dims.begin() + static_cast<std::ptrdiff_t>(axis));
  const std::size_t rank = dims.size();
  const std::size_t batch = batch_axis(dims);
  if (batch == any) dims.insert(dims.begin(), batch_);
  const Value stored = builder_.placeholder(
      sequence.type, picked(dims, completed({batch == any ? 0 : batch}, dims.size())));
  sequences_.push_back({sequence, axis, stored.port.step});
  return as_in_file(stored, batch, rank);
}

Value ScanMaker::add_state(const Value& start) {
  const Port port = builder_.add({.type = "delay", .shapes = {shape_of(delay_dims(start.dims()))}});
  states_.push_back({start, port.step});
  return state_at(port, start);
}

/// Undoes `stored_state`.
Value ScanMaker::state_at(Port port, const Value& like) {
  const Value delay = Value::plain(like.type, port, delay_dims(like.dims()));
  if (like.rank() == 0) return builder_.squeezed(delay, {0});
  return builder_.transposed(delay, inverse(free_axis_first(like.dims())));
}

Port ScanMaker::stored_state(const Value& value, const Value& like) {
  const Value numbers = builder_.measured(value);
  if (like.rank() == 0) return builder_.dense(builder_.unsqueezed(numbers, {0})).port;
  return builder_.arranged(numbers, free_axis_first(like.dims())).port;
}

void ScanMaker::feed(std::size_t state, const Value& next) {
  const State& own = states_[state];
  check_state(builder_.sizes, own.start, next);
  const Port port = stored_state(next, own.start);
  builder_.plan.net.steps[own.step].inputs = {port};
}

/// The one number that it starts with everywhere, or null.
SharedTensor ScanMaker::uniform_start(const State& state) const {
  const Value& start = state.start;
  const SharedTensor source = start.known ? start.known : builder_.source_of(start);
  if (!source || start.learned || source->size() == 0) return {};
  const std::string& bytes = source->bytes;
  if (!std::equal(bytes.begin() + static_cast<std::ptrdiff_t>(source->width()), bytes.end(),
                  bytes.begin()))
    return {};
  if (!is_real(source->type) && !source->whole(0).fixed()) return {};
  return std::make_shared<Tensor>(Tensor{source->type, {}, bytes.substr(0, source->width())});
}

void ScanMaker::reach(Port port) {
  for (Ports pending{port}; !pending.empty();) {
    const std::size_t index = pending.back().step;
    pending.pop_back();
    if (index < first_step_ || !reached_.insert(index).second) continue;
    const Ports& inputs = builder_.plan.net.steps[index].inputs;
    pending.insert(pending.end(), inputs.begin(), inputs.end());
  }
}

Port ScanMaker::add_output(const Value& value) {
  const Port port = with_batch_first(value, batch_axis(value.dims())).port;
  reach(port);
  return port;
}

/// Adds to `arguments` what the body reads from outside.
std::shared_ptr<Net> ScanMaker::copy_body(const Ports& outputs, Ports& arguments) const {
  const std::vector<Step>& steps = builder_.plan.net.steps;
  auto body = std::make_shared<Net>();
  std::map<std::size_t, std::size_t> inner;
  std::map<Port, Port> outer;
  const auto append = [&](const Step& step) {
    builder_.budget.spend(2, sizeof(Step));
    body->steps.push_back(step);
    if (step.type == "input") body->inputs.push_back({{}, {body->steps.size() - 1}});
    return body->steps.size() - 1;
  };
  const auto within = [&](Port port) -> Port {
    if (inner.contains(port.step)) return {inner[port.step], port.output};
    if (outer.contains(port)) return outer[port];
    const Step& source = steps[port.step];
    if (source.type != "constant") {
      arguments.push_back(port);
      return outer[port] = {append({.type = "input"})};
    }
    for (std::size_t i = 0; !is_real(source.values->type) && i < source.values->size(); ++i)
      static_cast<void>(source.values->whole(i).value());
    return outer[port] = {append(source)};
  };
  for (const Sequence& sequence : sequences_) inner[sequence.step] = append(steps[sequence.step]);
  for (const State& state : states_) {
    if (reached_.contains(state.step)) inner[state.step] = append(steps[state.step]);
  }
  for (const std::size_t index : reached_) {
    const auto is_inner = [&](Port port) { return inner.contains(port.step); };
    if (inner.contains(index) || std::ranges::none_of(steps[index].inputs, is_inner)) continue;
    Step copy = steps[index];
    for (Port& port : copy.inputs) port = within(port);
    inner[index] = append(copy);
  }
  for (const State& state : states_) {
    if (!inner.contains(state.step)) continue;
    const Port fed = within(steps[state.step].inputs[0]);
    body->steps[inner[state.step]].inputs = {fed};
  }
  for (const Port port : outputs) body->outputs.push_back({{}, within(port)});
  return body;
}

/// [batch, rounds, ...]. A longer one is cut, and a shorter one is an error when it runs.
Port ScanMaker::stored_sequence(const Sequence& sequence, Dim rounds) {
  Value whole = sequence.whole;
  if (whole.dim(sequence.axis) != rounds)
    whole = builder_.taken(whole, sequence.axis, builder_.positions(rounds));
  Dims dims = whole.dims();
  dims.erase(dims.begin() + static_cast<std::ptrdiff_t>(sequence.axis));
  const std::size_t batch = batch_axis(dims);
  const std::size_t moved = batch != any && batch >= sequence.axis ? batch + 1 : batch;
  return with_batch_first(whole, moved, sequence.axis).port;
}

/// What the Scan gives at `port` for this output of the body.
Value ScanMaker::stack_at(Port port, const Value& output, Dim rounds) {
  Dims dims = output.dims();
  const std::size_t batch = batch_axis(dims);
  dims.insert(dims.begin(), rounds);
  if (batch == any) dims.insert(dims.begin(), batch_);
  const Dims stored = picked(dims, completed({batch == any ? 0 : batch + 1}, dims.size()));
  return as_in_file(Value::plain(output.type, port, stored), batch == any ? batch : batch + 1,
                    output.rank() + 1);
}

ScanMaker::Results ScanMaker::finish(Dim rounds, const Values& outputs,
                                     const std::vector<bool>& wanted_states,
                                     const std::string& name, bool reverse) {
  Ports ends;
  for (const Value& output : outputs) ends.push_back(add_output(output));
  // A Scan keeps only the states that its outputs read.
  for (std::size_t i = 0; i < states_.size(); ++i) {
    const State& state = states_[i];
    if (wanted_states[i] && !reached_.contains(state.step))
      ends.push_back(
          add_output(Value::plain(state.start.type, {state.step}, delay_dims(state.start.dims()))));
  }
  if (ends.empty()) return {{}, Values(states_.size())};
  if (sequences_.empty()) add_sequence(builder_.positions(rounds), 0);

  Step scan{.type = "Scan", .name = builder_.unique_name(name)};
  for (const Sequence& sequence : sequences_)
    scan.inputs.push_back(stored_sequence(sequence, rounds));
  const auto is_kept = [&](const State& state) { return reached_.contains(state.step); };
  const bool starts = std::ranges::any_of(
      states_, [&](const State& state) { return is_kept(state) && !uniform_start(state); });
  for (const State& state : states_) {
    const SharedTensor start = starts ? nullptr : uniform_start(state);
    builder_.plan.net.steps[state.step].values =
        start ? start : std::make_shared<Tensor>(Tensor::of(Type::float32, {}, {0}));
  }
  scan.body = copy_body(ends, scan.inputs);
  scan.settings = {
      {"reverse", reverse},
      {"fixed_inputs", static_cast<std::int64_t>(scan.inputs.size() - sequences_.size())},
      {"initial_state", starts},
      {"final_state", true}};
  for (const State& state : states_) {
    if (starts && is_kept(state)) scan.inputs.push_back(stored_state(state.start, state.start));
  }
  Port port = builder_.add(std::move(scan));

  Results results;
  for (; port.output < outputs.size(); ++port.output)
    results.stacks.push_back(stack_at(port, outputs[port.output], rounds));
  port.output = ends.size();
  for (const State& state : states_) {
    results.finals.push_back(state_at(port, state.start));
    port.output += is_kept(state) ? 1 : 0;
  }
  return results;
}

}  // namespace tickgraph::formats::onnx
