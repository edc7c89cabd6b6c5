#include "nn/schedule/schedule.hpp"

#include <algorithm>
#include <utility>

#include "nn/schedule/purity.hpp"

namespace tickgraph::detail {

template <class T>
Schedule<T>::Schedule(Draft<T> source) : draft(std::move(source)) {
  const Flow flow = flow_of(draft);
  for (Step<T>& step : draft.blueprint.steps) {
    const bool varies = flow.varies[first_values_.size()];
    first_values_.push_back(static_cast<std::uint32_t>(values.size()));
    for (const auto& output : step.outputs) {
      values.push_back({.varies = varies, .placed = varies || step.module});
      now.push_back(
          {.data = step.values.data(), .size = output.shape.size(), .shape = output.shape});
    }
  }
  if (draft.scanned) all.resize(now.size());
  for (const Turn& turn : order(draft, flow)) add_task(turn);
  std::vector<const Call<T>*> calls(draft.blueprint.steps.size());
  for (Task& task : tasks) {
    if (task.code == nullptr) continue;
    calls[task.turn.step] = &task.call;
    if (!task.inputs.empty()) task.source = calls[step_of(task).inputs[0].step];
  }
  for (const Port port : lasting_ports(draft.blueprint))
    values[index_of(port)].last_stage = tasks.size();
  environment.backward_follows = draft.backward;
  if (draft.scanned) environment.moment = 0;
}

template <class T>
void Schedule<T>::add_task(const Turn& turn) {
  const Step<T>& step = draft.blueprint.steps[turn.step];
  Task& task = tasks.emplace_back(Task{.turn = turn, .output = index_of({turn.step})});
  for (const Port input : step.inputs) {
    task.inputs.push_back(index_of(input));
    values[index_of(input)].last_stage = turn.stage;
  }
  Call<T>& call = task.call;
  call.output_count = static_cast<std::uint32_t>(step.outputs.size());
  if (!step.module) return;
  task.code = &erased(step.module);
  task.slots.resize(step.inputs.size());
  call.inputs = task.slots.data();
  call.input_count = static_cast<std::uint32_t>(step.inputs.size());
  call.environment = &environment;
  call.seed = step.noise_seed;
  call.draws = step.noise_draws;
  call.mode = step.mode;
  call.draws_noise = task.code->draws_noise();
}

template <class T>
void Schedule<T>::need(Room& room, std::size_t count, std::size_t bytes_each) {
  const std::size_t bytes = Shape{count, bytes_each}.size();
  if (bytes <= room.bytes) return;
  if (bytes >= any / 2) throw Error("the values need more memory than there can be");
  room.bytes = round_up(bytes, cache_line);
  outgrown_ = true;
  bound_ = false;
}

template <class T>
void Schedule<T>::set_up(Task& task, bool stacked) {
  for (std::size_t i = 0; i < task.inputs.size(); ++i) {
    task.slots[i] = stacked ? &whole(task.inputs[i]) : &now[task.inputs[i]];
  }
  task.call.outputs = stacked ? &all[task.output] : &now[task.output];
  task.stepwise = !stacked && values[task.output].varies;
  const AnyModule<T>& module = step_of(task).module;
  const bool had_derived = task.call.derived != nullptr;
  needs_.source = task.source;
  run_setup(module, task.call, needs_);
  if (!had_derived && task.call.derived && is_pure(module)) {
    // The applications of one layer, as in an unrolled loop, need only one copy of its weights.
    const auto [first, is_new] =
        derived_.try_emplace(signature_of(module), task.call.derived.get());
    if (!is_new) {
      task.call.derived.reset(first->second);
      ++first->second->calls;
    }
  }
  // Without a backward to wait for, every moment can use the same saved memory.
  task.saved_stride = draft.backward ? round_up(needs_.saved_bytes, cache_line) : 0;
  need(task.saved_room, 1, needs_.saved_bytes);
  need(draft.backward ? work_ : task.scratch_room, 1, needs_.scratch_bytes);
}

template <class T>
void Schedule<T>::find_shapes() {
  // Or shapes that were too large once would be too large for ever.
  if (!bound_) {
    for (Value& value : values) value.room = {};
    for (Task& task : tasks) task.saved_room = task.scratch_room = {};
    work_ = {};
    outgrown_ = true;
  }
  for (Task& task : tasks) {
    if (task.code == nullptr) continue;
    set_up(task, false);
    for (std::size_t i = 0; i < needs_.outputs.size(); ++i)
      now[task.output + i].shape = needs_.outputs[i];
  }
}

template <class T>
bool Schedule<T>::confirm(Task& task) {
  set_up(task, false);
  return !outgrown_ &&
         std::ranges::equal(needs_.outputs, std::span(task.call.outputs, task.call.output_count),
                            {}, {}, &Slot<T>::shape);
}

/// Whether one call on the rows of all moments gives what a call for each would.
template <class T>
bool Schedule<T>::stacks(const Task& task) const {
  const auto rank_of = [&](std::uint32_t value) { return now[value].shape.rank(); };
  const Shape& widest = now[std::ranges::max(task.inputs, {}, rank_of)].shape;
  const auto fits = [&](std::uint32_t value) {
    if (!values[value].varies) return rank_of(value) < widest.rank();
    return rank_of(value) == widest.rank() && now[value].shape[0] == widest[0];
  };
  return widest.rank() > 0 && std::ranges::all_of(task.inputs, fits) &&
         task.code->row_wise(widest.rank());
}

template <class T>
void Schedule<T>::check_in_place(Task& task) {
  const Slot<T>& input = slot(*task.turn.overwrites);
  const Slot<T>& output = now[task.output];
  if (input.size == output.size) return;
  if (task.turn.demanded) {
    throw Error(place_of(draft.blueprint, {task.turn.step}), " is to overwrite ",
                place_of(draft.blueprint, *task.turn.overwrites),
                ", so they must have one size, got ", output.shape, " and ", input.shape);
  }
  task.turn.overwrites.reset();
  outgrown_ = true;
}

template <class T>
bool Schedule<T>::lay_out(std::size_t moments) {
  time = moments;
  for (std::size_t i = 0; i < values.size(); ++i) {
    now[i].size = now[i].shape.size();
    if (values[i].placed) {
      need(values[i].room, values[i].varies ? time + values[i].lead : 1,
           Shape{now[i].size, sizeof(T)}.size());
    }
    if (!values[i].varies) continue;
    Shape& shape = all[i].shape = now[i].shape;
    if (shape.rank() == 0) shape.push_back(1);
    shape[0] = Shape{time, shape[0]}.size();
    all[i].size = shape.size();
  }
  for (Task& task : tasks) {
    if (task.turn.overwrites) check_in_place(task);
    if (task.stepwise && !task.turn.loops && stacks(task)) {
      set_up(task, true);
      for (std::size_t i = 0; i < needs_.outputs.size(); ++i) {
        if (needs_.outputs[i] == task.call.outputs[i].shape) continue;
        throw Error(place_of(step_of(task).module),
                    " says that it is row-wise, so it must give shape ", task.call.outputs[i].shape,
                    ", got ", needs_.outputs[i]);
      }
    }
    if (task.stepwise) need(task.saved_room, time, task.saved_stride);
  }
  if (!outgrown_) return false;
  place();
  outgrown_ = false;
  return true;
}

template <class T>
void Schedule<T>::place() {
  const std::size_t end = tasks.size();
  const auto add = [&](Room& room, std::size_t first, std::size_t last) {
    room.region = placement_.add(room.bytes, first, draft.backward ? end : std::max(first, last));
  };
  placement_.clear();
  for (const Port port : draft.blueprint.inputs) {
    add(values[index_of(port)].room, 0, values[index_of(port)].last_stage);
  }
  for (Task& task : tasks) {
    const std::size_t stage = task.turn.stage;
    for (std::uint32_t i = 0; i < task.call.output_count; ++i) {
      Value& output = values[task.output + i];
      if (i > 0 || !task.turn.overwrites) {
        add(output.room, stage, output.last_stage);
        continue;
      }
      output.room.region = values[index_of(*task.turn.overwrites)].room.region;
      placement_.prolong(output.room.region, std::max(stage, output.last_stage));
    }
    if (!draft.backward) add(task.saved_room, stage, stage);
    add(task.scratch_room, stage, stage);
  }
  bytes_ = value_bytes_ = placement_.place();
  if (!draft.backward) return;
  for (Task& task : tasks) add(task.saved_room, end, end);
  bytes_ = placement_.place();
}

template <class T>
void Schedule<T>::bind(std::byte* block, std::byte* scratch) {
  block_ = block;
  gradients_ = draft.backward ? scratch + work_.bytes : nullptr;
  bound_ = true;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!values[i].placed) continue;
    whole(i).data = reinterpret_cast<T*>(address_of(values[i].room)) + values[i].lead * now[i].size;
  }
  for (Task& task : tasks) {
    task.call.saved = saved_of(task);
    task.scratch = draft.backward ? scratch : address_of(task.scratch_room);
  }
}

template <class T>
void Schedule<T>::follow_weights() {
  for (const auto& fold : draft.folds) fold->refresh();
  for (std::uint32_t i = 0; i < first_values_.size(); ++i) {
    if (const auto& parameter = draft.blueprint.steps[i].parameter) {
      slot({i}).data = state_of(parameter->weight).data;
    }
  }
}

template class Schedule<float>;
template class Schedule<double>;

}  // namespace tickgraph::detail
