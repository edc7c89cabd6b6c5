#include "nn/scan/plan.hpp"

#include <algorithm>
#include <utility>

#include "nn/derivative/axes.hpp"

namespace tickgraph::detail {
namespace {

template <class T>
void find_stages(ScanPlan<T>& plan) {
  auto& tasks = plan.schedule.tasks;
  for (std::size_t begin = 0, end = 0; begin < tasks.size(); begin = end) {
    Indices used;
    for (; end < tasks.size() && tasks[end].turn.stage == begin; ++end) {
      const auto& task = tasks[end];
      if (task.code == nullptr) continue;
      used.insert(used.end(), task.inputs.begin(), task.inputs.end());
      for (std::uint32_t i = 0; i < task.call.output_count; ++i) used.push_back(task.output + i);
    }
    std::erase_if(used, [&](std::uint32_t value) { return !plan.schedule.values[value].varies; });
    std::ranges::sort(used);
    used.erase(std::unique(used.begin(), used.end()), used.end());
    plan.stages.push_back({{&tasks[begin], end - begin}, std::move(used)});
  }
}

template <class T>
void mark_reached(ScanPlan<T>& plan) {
  Indices pending = plan.options.final_state ? plan.delays : Indices();
  for (const Port port : plan.body.outputs) pending.push_back(port.step);
  while (!pending.empty()) {
    const Step<T>& step = plan.body.steps[pending.back()];
    const bool seen = std::exchange(plan.units[pending.back()].reached, true);
    pending.pop_back();
    for (std::size_t i = 0; i < step.inputs.size() && !seen; ++i) {
      if (step.module && !erased(step.module).passes_gradient(i)) continue;
      pending.push_back(step.inputs[i].step);
    }
  }
}

/// A delay is its source, some moments later. Unless lengths or truncation must tell the two apart,
/// they are one array.
template <class T>
void join_delays(ScanPlan<T>& plan) {
  if (plan.options.lengths || plan.options.truncate != 0) return;
  std::vector<bool> taken(plan.schedule.values.size());
  for (const std::uint32_t index : plan.delays) {
    const Port source = plan.body.steps[index].inputs[0];
    const std::uint32_t value = plan.schedule.index_of(source);
    if (taken[value] || !plan.schedule.values[value].varies ||
        plan.body.steps[source.step].kind == NodeKind::delay)
      continue;
    taken[value] = plan.units[index].holds_source = true;
    plan.schedule.values[plan.schedule.index_of({index})].placed = false;
  }
}

/// Gives the body the shapes of one moment of the node's inputs, and declares the node's outputs.
template <class T>
class Fitter {
 public:
  Fitter(ScanPlan<T>& plan, Setup<T>& s) : plan_(plan), s_(s) {}

  /// Returns the number of moments.
  std::size_t fit() {
    const std::size_t states = options_.initial_state ? plan_.delays.size() : 0;
    if (s_.input_count() != first_state_ + states) {
      throw Error("the number of inputs must be ", first_state_ + states,
                  " (the body's: ", body_.inputs.size(), ", lengths: ", options_.lengths ? 1 : 0,
                  ", states: ", states, "), got ", s_.input_count());
    }
    plan_.batch = any;
    for (std::size_t i = 0; i < body_.inputs.size(); ++i)
      i < sequences_ ? read_sequence(i) : read_fixed(i);
    if (sequences_ == 0) plan_.batch = batch_without_sequences();
    if (options_.lengths && !s_.input(body_.inputs.size()).matches({plan_.batch})) {
      throw Error("the lengths must have shape ", Shape{plan_.batch}, ", got ",
                  s_.input(body_.inputs.size()));
    }
    for (const std::uint32_t index : plan_.delays) {
      Shape& shape = shape_of({index}) = declared({index});
      plan_.units[index].by_sequence =
          shape.rank() > 0 && (shape[0] == any || shape[0] == declared_batch());
      if (plan_.units[index].by_sequence) shape[0] = plan_.batch;
    }
    plan_.schedule.find_shapes();
    for (std::size_t i = 0; i < body_.outputs.size(); ++i) {
      const Shape& shape = shape_of(body_.outputs[i]);
      if (shape.rank() == 0 || !matches(shape[0], plan_.batch)) {
        throw Error("the first axis of the body's output ", i, " must be the batch, of size ",
                    Size(plan_.batch), ", got shape ", shape);
      }
      s_.output(with_axis(shape, 1, time_));
    }
    for (const std::uint32_t index : plan_.delays) fit_state(index);
    return time_;
  }

 private:
  Shape& shape_of(Port port) { return plan_.schedule.slot(port).shape; }
  const Shape& declared(Port port) const {
    return body_.steps[port.step].outputs[port.output].shape;
  }
  std::size_t declared_batch() const {
    const Shape& shape = declared(sequences_ > 0 ? body_.inputs[0] : body_.outputs[0]);
    return shape.rank() > 0 ? shape[0] : any;
  }

  void read_sequence(std::size_t i) {
    Shape& shape = shape_of(body_.inputs[i]) = declared(body_.inputs[i]);
    if (shape.rank() == 0) throw Error("the body's input ", i, " needs a batch axis, got shape []");
    if (shape[0] == any) shape[0] = plan_.batch;
    const Shape wanted = with_axis(shape, 1, time_);
    const Shape& given = s_.input(i);
    if (!wanted.matches(given) || !matches(shape[0], plan_.batch)) {
      throw Error("sequence ", i, " must have shape ", wanted,
                  ", which is [batch, time, ...], got ", given);
    }
    for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] == any) shape[axis] = given[axis == 0 ? 0 : axis + 1];
    }
    plan_.batch = shape[0];
    if (time_ == any) time_ = given[1];
  }

  void read_fixed(std::size_t i) {
    Shape& shape = shape_of(body_.inputs[i]) = declared(body_.inputs[i]);
    if (!shape.matches(s_.input(i))) {
      throw Error("input ", i, " is the same at every step, so it must have shape ", shape,
                  ", got ", s_.input(i));
    }
    for (std::size_t axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] == any) shape[axis] = s_.input(i)[axis];
    }
  }

  /// Whatever the node is given for an open batch in the body. A size of 1 serves any batch.
  std::size_t batch_without_sequences() const {
    if (declared_batch() != any) return declared_batch();
    std::size_t batch = 1;
    const auto take = [&](const Shape& wanted, const Shape& given, std::size_t axis) {
      const bool is_open = wanted.rank() > 0 && wanted[0] == any && axis < given.rank();
      if (is_open && given[axis] != 1 && (batch == 1 || batch == any)) batch = given[axis];
    };
    for (std::size_t i = 0; i < body_.inputs.size(); ++i)
      take(declared(body_.inputs[i]), s_.input(i), 0);
    if (options_.lengths) take({any}, s_.input(body_.inputs.size()), 0);
    for (std::size_t i = first_state_; i < s_.input_count(); ++i) {
      const Step<T>& delay = body_.steps[plan_.delays[i - first_state_]];
      take(delay.outputs[0].shape, s_.input(i), delay.delay_steps == 1 ? 0 : 1);
    }
    return batch;
  }

  void fit_state(std::uint32_t index) {
    const Step<T>& step = body_.steps[index];
    const auto& unit = plan_.units[index];
    const Shape& shape = shape_of({index});
    const auto place = [&] {
      const std::string& name = step.outputs[0].name;
      return name.empty() ? join("delay ", unit.state) : join("delay '", name, "'");
    };
    if (const Shape& fed = shape_of(step.inputs[0]); !shape.matches(fed)) {
      throw Error(place(), " holds shape ", shape, ", but is fed ", fed);
    }
    const std::size_t batch_axis = step.delay_steps == 1 ? 0 : 1;
    const Shape state = batch_axis == 0 ? shape : with_axis(shape, 0, step.delay_steps);
    if (options_.final_state) s_.output(state);
    if (!options_.initial_state) return;
    Shape for_all = state;
    if (unit.by_sequence) for_all[batch_axis] = 1;
    const Shape& given = s_.input(first_state_ + unit.state);
    if (!state.matches(given) && !for_all.matches(given)) {
      throw Error("the initial state of ", place(), " must have shape ", state,
                  state == for_all ? "" : join(" or ", for_all), ", got ", given);
    }
  }

  ScanPlan<T>& plan_;
  Setup<T>& s_;
  const Blueprint<T>& body_ = plan_.body;
  const nn::ScanOptions& options_ = plan_.options;
  std::size_t sequences_ = plan_.schedule.draft.sequences;
  std::size_t first_state_ = body_.inputs.size() + (options_.lengths ? 1 : 0);
  std::size_t time_ = options_.steps == 0 ? any : std::size_t{options_.steps};
};

}  // namespace

template <class T>
ScanPlan<T>::ScanPlan(Draft<T> draft, const nn::ScanOptions& options)
    : schedule(std::move(draft)), options(options), units(body.steps.size()) {
  for (std::uint32_t i = 0; i < units.size(); ++i) {
    const Step<T>& step = body.steps[i];
    if (step.parameter) units[i].weights.push_back(step.parameter->weight);
    if (step.kind == NodeKind::delay) {
      units[i].state = delays.size();
      delays.push_back(i);
    }
    if (!step.module) continue;
    for (const NamedWeight<T>& own : step.module.weights()) units[i].weights.push_back(own.weight);
  }
  find_stages(*this);
  mark_reached(*this);
  join_delays(*this);
}

template <class T>
void ScanPlan<T>::setup(Setup<T>& s) {
  schedule.environment.training = s.training();
  const std::size_t time = Fitter<T>(*this, s).fit();
  if (!s.known()) return;
  for (const std::uint32_t index : delays) {
    const Step<T>& step = body.steps[index];
    if (!units[index].holds_source) continue;
    schedule.values[schedule.index_of(step.inputs[0])].lead = std::min(step.delay_steps, time);
  }
  schedule.lay_out(time);
  s.template save<std::byte>(schedule.bytes());
  s.template scratch<std::byte>(schedule.scratch_bytes());
}

template ScanPlan<float>::ScanPlan(Draft<float>, const nn::ScanOptions&);
template ScanPlan<double>::ScanPlan(Draft<double>, const nn::ScanOptions&);
template void ScanPlan<float>::setup(Setup<float>&);
template void ScanPlan<double>::setup(Setup<double>&);

}  // namespace tickgraph::detail
