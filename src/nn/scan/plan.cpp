#include "nn/scan/plan.hpp"

#include <algorithm>
#include <utility>

namespace tickgraph::detail {
namespace {

// What follows from the body alone.

template <class T>
void add_unit(ScanPlan<T>& plan, const Step<T>& step, std::uint32_t index) {
  auto& unit = plan.units[index];
  unit.first_value = static_cast<std::uint32_t>(plan.values.size());
  unit.values = step.values;
  unit.varies = step.kind == NodeKind::input || step.kind == NodeKind::delay;
  if (step.parameter) unit.weights.push_back(step.parameter->weight);
  if (step.kind == NodeKind::delay) {
    unit.state = static_cast<std::uint32_t>(plan.delays.size());
    plan.delays.push_back(index);
  }
  if (step.module) {
    for (const Port port : step.inputs) unit.varies = unit.varies || plan.units[port.step].varies;
    for (const NamedWeight<T>& own : step.module.weights()) unit.weights.push_back(own.weight);
    unit.slots.resize(step.inputs.size());
    unit.call.inputs = unit.slots.data();
    unit.call.input_count = static_cast<std::uint32_t>(step.inputs.size());
    unit.call.output_count = static_cast<std::uint32_t>(step.outputs.size());
    unit.call.environment = &plan.environment;
    unit.call.mode = step.mode;
    unit.call.draws_noise = erased(step.module).draws_noise();
  }
  plan.values.resize(plan.values.size() + step.outputs.size(), {.varies = unit.varies});
}

template <class T>
void add_stage(ScanPlan<T>& plan, const Blueprint<T>& body, Indices steps) {
  const NodeKind kind = body.steps[steps[0]].kind;
  if (kind != NodeKind::module && kind != NodeKind::delay) return;
  Indices used;
  for (const std::uint32_t index : steps) {
    if (!body.steps[index].module) continue;
    const auto& unit = plan.units[index];
    used.insert(used.end(), unit.inputs.begin(), unit.inputs.end());
    for (std::uint32_t i = 0; i < unit.call.output_count; ++i) used.push_back(unit.first_value + i);
  }
  std::erase_if(used, [&](std::uint32_t value) { return !plan.values[value].varies; });
  std::ranges::sort(used);
  used.erase(std::unique(used.begin(), used.end()), used.end());
  const bool loops = steps.size() > 1;
  plan.stages.push_back({std::move(steps), std::move(used), loops});
}

template <class T>
void mark_reached(ScanPlan<T>& plan, const Blueprint<T>& body, bool final_state) {
  Indices pending = final_state ? plan.delays : Indices();
  for (const Port port : body.outputs) pending.push_back(port.step);
  while (!pending.empty()) {
    const Step<T>& step = body.steps[pending.back()];
    const bool seen = std::exchange(plan.units[pending.back()].reached, true);
    pending.pop_back();
    for (std::size_t i = 0; i < step.inputs.size() && !seen; ++i) {
      if (step.module && !erased(step.module).passes_gradient(i)) continue;
      pending.push_back(step.inputs[i].step);
    }
  }
}

template <class T>
void analyze(ScanPlan<T>& plan, const Blueprint<T>& body, bool final_state) {
  const auto count = static_cast<std::uint32_t>(body.steps.size());
  plan.units = std::vector<typename ScanPlan<T>::Unit>(count);
  for (std::uint32_t i = 0; i < count; ++i) add_unit(plan, body.steps[i], i);
  plan.now.resize(plan.values.size());
  plan.all.resize(plan.values.size());

  std::vector<Indices> reads(count);
  for (std::uint32_t i = 0; i < count; ++i) {
    for (const Port port : body.steps[i].inputs) {
      reads[i].push_back(port.step);
      plan.units[i].inputs.push_back(plan.value_of(port));
    }
  }
  for (Indices& steps : components(reads)) add_stage(plan, body, std::move(steps));
  mark_reached(plan, body, final_state);
}

// What follows from the shapes.

/// `shape` with one more axis, at `position`.
Shape with_axis(const Shape& shape, std::size_t position, std::size_t size) {
  Shape longer = shape.axes(0, position);
  longer.push_back(size);
  for (std::size_t axis = position; axis < shape.rank(); ++axis) longer.push_back(shape[axis]);
  return longer;
}

template <class T>
class Fitter {
  using Unit = typename ScanPlan<T>::Unit;

 public:
  Fitter(ScanPlan<T>& plan, const Blueprint<T>& body, const nn::ScanOptions& options, Setup<T>& s)
      : plan_(plan), body_(body), options_(options), s_(s) {}

  /// Gives every value its shape at one time step, and declares the outputs.
  void find_shapes() {
    read_sequences();
    for (std::size_t i = 0; i < body_.steps.size(); ++i) shape_step(body_.steps[i], plan_.units[i]);
    for (std::size_t i = 0; i < body_.outputs.size(); ++i) {
      const Shape& shape = plan_.now[plan_.value_of(body_.outputs[i])].shape;
      if (shape.rank() == 0 || !matches(shape[0], plan_.batch)) {
        throw Error("the first axis of the body's output ", i, " must be the batch, of size ",
                    Size(plan_.batch), ", got shape ", shape);
      }
      s_.output(with_axis(shape, 1, plan_.time));
    }
    for (const std::uint32_t index : plan_.delays) shape_state(body_.steps[index], index);
  }

  /// Decides how each step runs, and where everything lies. All sizes must be known.
  void lay_out() {
    for (std::size_t value = 0; value < plan_.values.size(); ++value) size_value(value);
    for (const std::uint32_t index : plan_.delays) place_delay(index);
    for (std::size_t i = 0; i < body_.steps.size(); ++i) {
      const Step<T>& step = body_.steps[i];
      if (step.kind == NodeKind::constant || step.kind == NodeKind::parameter) continue;
      for (std::uint32_t output = 0; output < step.outputs.size(); ++output) {
        const std::uint32_t value = plan_.units[i].first_value + output;
        if (!plan_.values[value].placed) place(value, take(plan_.all[value].size, sizeof(T)));
      }
    }
    const std::size_t value_bytes = bytes_;
    for (const auto& stage : plan_.stages) {
      for (const std::uint32_t index : stage.steps) {
        if (body_.steps[index].module) place_call(body_.steps[index], plan_.units[index], stage);
      }
    }
    plan_.gradients_offset = round_up(scratch_bytes_, cache_line);
    s_.template save<std::byte>(bytes_);
    s_.template scratch<std::byte>(plan_.gradients_offset + value_bytes);
  }

 private:
  std::size_t first_state_input() const { return body_.inputs.size() + (options_.lengths ? 1 : 0); }
  const Shape& declared(Port port) const {
    return body_.steps[port.step].outputs[port.output].shape;
  }

  void read_sequences() {
    const std::size_t states = options_.initial_state ? plan_.delays.size() : 0;
    if (s_.input_count() != first_state_input() + states) {
      throw Error("the number of inputs must be ", first_state_input() + states,
                  " (sequences: ", body_.inputs.size(), ", lengths: ", options_.lengths ? 1 : 0,
                  ", states: ", states, "), got ", s_.input_count());
    }
    plan_.batch = plan_.time = any;
    for (std::size_t i = 0; i < body_.inputs.size(); ++i) {
      Shape& shape = plan_.now[plan_.value_of(body_.inputs[i])].shape;
      shape = declared(body_.inputs[i]);
      if (shape.rank() == 0)
        throw Error("the body's input ", i, " needs a batch axis, got shape []");
      if (shape[0] == any) shape[0] = plan_.batch;
      const Shape wanted = with_axis(shape, 1, plan_.time);
      const Shape& given = s_.input(i);
      if (!wanted.matches(given) || !matches(shape[0], plan_.batch)) {
        throw Error("sequence ", i, " must have shape ", wanted,
                    ", which is [batch, time, ...], got ", given);
      }
      for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
        if (shape[axis] == any) shape[axis] = given[axis == 0 ? 0 : axis + 1];
      }
      plan_.batch = shape[0];
      if (plan_.time == any) plan_.time = given[1];
    }
    if (options_.lengths && !s_.input(body_.inputs.size()).matches({plan_.batch})) {
      throw Error("the lengths must have shape ", Shape{plan_.batch}, ", got ",
                  s_.input(body_.inputs.size()));
    }
  }

  void shape_step(const Step<T>& step, Unit& unit) {
    Shape& shape = plan_.now[unit.first_value].shape;
    if (step.module) {
      set_up(step, unit, true);
      for (std::size_t i = 0; i < step.outputs.size(); ++i) {
        plan_.now[unit.first_value + i].shape = plan_.needs.outputs[i];
      }
    } else if (step.kind != NodeKind::input) {
      shape = step.outputs[0].shape;
      unit.by_sequence = step.kind == NodeKind::delay && shape.rank() > 0 &&
                         (shape[0] == any || shape[0] == declared(body_.inputs[0])[0]);
      if (unit.by_sequence) shape[0] = plan_.batch;
    }
  }

  void shape_state(const Step<T>& step, std::uint32_t index) {
    const Unit& unit = plan_.units[index];
    const Shape& shape = plan_.now[unit.first_value].shape;
    const auto place = [&] {
      const std::string& name = step.outputs[0].name;
      return name.empty() ? join("delay ", unit.state) : join("delay '", name, "'");
    };
    if (const Shape& fed = plan_.now[unit.inputs[0]].shape; !shape.matches(fed)) {
      throw Error(place(), " holds shape ", shape, ", but is fed ", fed);
    }
    const std::size_t batch_axis = step.delay_steps == 1 ? 0 : 1;
    const Shape state = batch_axis == 0 ? shape : with_axis(shape, 0, step.delay_steps);
    if (options_.final_state) s_.output(state);
    if (!options_.initial_state) return;
    Shape for_all = state;
    if (unit.by_sequence) for_all[batch_axis] = 1;
    const Shape& given = s_.input(first_state_input() + unit.state);
    if (!state.matches(given) && !for_all.matches(given)) {
      throw Error("the initial state of ", place(), " must have shape ", state,
                  state == for_all ? "" : join(" or ", for_all), ", got ", given);
    }
  }

  /// Runs a module's setup for one time step, or for all at once.
  void set_up(const Step<T>& step, Unit& unit, bool stepwise) {
    auto& slots = stepwise ? plan_.now : plan_.all;
    for (std::size_t i = 0; i < unit.inputs.size(); ++i) unit.slots[i] = &slots[unit.inputs[i]];
    unit.call.outputs = &slots[unit.first_value];
    unit.stepwise = stepwise;
    run_setup(step.module, unit.call, plan_.needs);
    unit.saved_stride = round_up(plan_.needs.saved_bytes, cache_line);
    scratch_bytes_ = std::max(scratch_bytes_, plan_.needs.scratch_bytes);
  }

  void size_value(std::size_t value) {
    Slot<T>& now = plan_.now[value];
    Slot<T>& all = plan_.all[value];
    now.size = now.shape.size();
    all.shape = now.shape;
    if (plan_.values[value].varies) {
      if (all.shape.rank() == 0) all.shape.push_back(1);
      all.shape[0] = Shape{plan_.time, all.shape[0]}.size();
    }
    all.size = all.shape.size();
    plan_.values[value].placed = false;
  }

  std::size_t take(std::size_t count, std::size_t bytes_each) {
    const std::size_t bytes = round_up(Shape{count, bytes_each}.size(), cache_line);
    if (bytes >= any / 2 - bytes_) throw Error("the sequences need more memory than there can be");
    return std::exchange(bytes_, bytes_ + bytes);
  }

  void place(std::uint32_t value, std::size_t offset) {
    plan_.values[value].offset = offset;
    plan_.values[value].placed = true;
  }

  /// A delay is its source, some steps later. Unless lengths or truncation must tell the two apart,
  /// they are one array.
  void place_delay(std::uint32_t index) {
    const Step<T>& step = body_.steps[index];
    Unit& unit = plan_.units[index];
    const auto& source = plan_.values[unit.inputs[0]];
    unit.holds_source = !options_.lengths && options_.truncate == 0 && source.varies &&
                        !source.placed && body_.steps[step.inputs[0].step].kind != NodeKind::delay;
    const std::size_t shift = unit.holds_source ? std::min(step.delay_steps, plan_.time) : 0;
    const std::size_t bytes = Shape{plan_.now[unit.first_value].size, sizeof(T)}.size();
    const std::size_t offset = take(plan_.time + shift, bytes);
    place(unit.first_value, offset);
    if (unit.holds_source) place(unit.inputs[0], offset + shift * bytes);
  }

  /// Whether one call on the rows of all time steps gives what a call for each would.
  bool stacks(const Step<T>& step, const Unit& unit) const {
    const auto rank_of = [&](std::uint32_t value) { return plan_.now[value].shape.rank(); };
    const Shape& widest = plan_.now[std::ranges::max(unit.inputs, {}, rank_of)].shape;
    const auto fits = [&](std::uint32_t value) {
      if (!plan_.values[value].varies) return rank_of(value) < widest.rank();
      return rank_of(value) == widest.rank() && plan_.now[value].shape[0] == widest[0];
    };
    return widest.rank() > 0 && std::ranges::all_of(unit.inputs, fits) &&
           erased(step.module).row_wise(widest.rank());
  }

  void place_call(const Step<T>& step, Unit& unit, const typename ScanPlan<T>::Stage& stage) {
    if (!unit.varies || (!stage.loops && stacks(step, unit))) {
      set_up(step, unit, false);
      for (std::size_t i = 0; i < step.outputs.size(); ++i) {
        if (plan_.needs.outputs[i] == unit.call.outputs[i].shape) continue;
        throw Error(place_of(step.module), " says that it is row-wise, so it must give shape ",
                    unit.call.outputs[i].shape, ", got ", plan_.needs.outputs[i]);
      }
    }
    for (std::size_t i = 0; i < unit.inputs.size(); ++i) {
      if (!plan_.values[unit.inputs[i]].varies) unit.slots[i] = &plan_.all[unit.inputs[i]];
    }
    unit.saved_offset = take(unit.stepwise ? plan_.time : 1, unit.saved_stride);
  }

  ScanPlan<T>& plan_;
  const Blueprint<T>& body_;
  const nn::ScanOptions& options_;
  Setup<T>& s_;
  std::size_t bytes_ = 0;
  std::size_t scratch_bytes_ = 0;
};

}  // namespace

template <class T>
void ScanPlan<T>::setup(const Blueprint<T>& body, const nn::ScanOptions& options, Setup<T>& s) {
  if (options.truncate == any) throw Error("truncate must be a number of steps, or 0, got any");
  if (!analyzed) {
    *this = {};  // An analysis that ran out of memory has left a part of a plan.
    analyze(*this, body, options.final_state);
    analyzed = true;
  }
  environment.training = s.training();
  Fitter<T> fitter(*this, body, options, s);
  fitter.find_shapes();
  if (s.known()) fitter.lay_out();
}

template struct ScanPlan<float>;
template struct ScanPlan<double>;

}  // namespace tickgraph::detail
