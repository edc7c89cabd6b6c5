#include "transform/compile/plan.hpp"

#include <algorithm>
#include <ostream>
#include <utility>

#include "core/text.hpp"
#include "transform/compile/layers.hpp"

namespace tickgraph::detail {

template <class T>
Plan<T>::Plan(Blueprint<T> blueprint, const std::vector<Turn>& turns,
              std::span<Slot<T>* const> sources)
    : blueprint_(std::move(blueprint)) {
  std::size_t input_count = 0;
  for (const Step<T>& step : blueprint_.steps) {
    first_values_.push_back(slots_.size());
    slots_.resize(slots_.size() + step.outputs.size());
    input_count += step.inputs.size();
  }
  for (Slot<T>& own : slots_) values_.push_back({&own});
  for (std::size_t i = 0; i < blueprint_.steps.size(); ++i) {
    Step<T>& step = blueprint_.steps[i];
    Slot<T>*& first = values_[first_values_[i]].slot;
    if (sources[i] != nullptr) {
      first = sources[i];
    } else if (!step.module) {
      first->shape = step.outputs[0].shape;
      first->size = first->shape.size();
      first->data = step.values.data();
    }
  }
  inputs_.reserve(input_count);  // The calls point into it.
  for (const Turn& turn : turns) add_task(turn);
  for (const Port port : lasting_ports(blueprint_)) value(port).last_turn = turns.size();
}

template <class T>
void Plan<T>::add_task(const Turn& turn) {
  const Step<T>& step = blueprint_.steps[turn.step];
  Task task{.code = &erased(step.module), .turn = turn};
  task.activated_layer = is_affine(step.module) && has_activation(step.module);
  Call<T>& call = task.call;
  call.inputs = inputs_.data() + inputs_.size();
  call.outputs = value({turn.step}).slot;
  call.input_count = static_cast<std::uint32_t>(step.inputs.size());
  call.output_count = static_cast<std::uint32_t>(step.outputs.size());
  call.environment = &environment_;
  call.seed = step.noise_seed;
  call.draws = step.noise_draws;
  call.mode = step.mode;
  call.draws_noise = task.code->draws_noise();
  for (const Port input : step.inputs) {
    inputs_.push_back(value(input).slot);
    value(input).last_turn = tasks_.size();
  }
  for (std::uint32_t i = 0; i < call.output_count; ++i) {
    value({turn.step, i}).last_turn = tasks_.size();
  }
  tasks_.push_back(std::move(task));
}

template <class T>
void Plan<T>::find_parameters() {
  for (std::size_t i = 0; i < blueprint_.steps.size(); ++i) {
    if (const auto& parameter = blueprint_.steps[i].parameter) {
      slots_[first_values_[i]].data = state_of(parameter->weight).data;
    }
  }
}

template <class T>
void Plan<T>::prepare() {
  std::byte* block = nullptr;
  try {
    placement_.clear();
    for (std::size_t turn = 0; turn < tasks_.size(); ++turn) prepare_task(turn);
    block = block_.reserve_bytes(placement_.place());
  } catch (...) {
    forget_sizes();  // Or shapes that were too large once would be too large for ever.
    throw;
  }
  const auto address = [&](const Room& room) { return block + placement_.offset(room.region); };
  for (Task& task : tasks_) {
    for (std::uint32_t i = 0; i < task.call.output_count; ++i) {
      task.call.outputs[i].data = reinterpret_cast<T*>(address(value({task.turn.step, i}).room));
    }
    task.call.saved = address(task.saved_room);
    task.scratch = address(task.scratch_room);
  }
}

template <class T>
void Plan<T>::prepare_task(std::size_t turn) {
  Task& task = tasks_[turn];
  run_setup(module_of(task), task.call, needs_);
  for (std::uint32_t i = 0; i < task.call.output_count; ++i) {
    Value& output = value({task.turn.step, i});
    output.slot->shape = needs_.outputs[i];
    output.slot->size = needs_.outputs[i].size();
    if (i == 0 && goes_in_place(task)) {
      output.room.region = value(*task.turn.overwrites).room.region;
      placement_.prolong(output.room.region, output.last_turn);
    } else {
      claim(output.room, Shape{output.slot->size, sizeof(T)}.size(), turn, output.last_turn);
    }
  }
  // Such a layer asks for memory of the output's size on behalf of backward, which never comes:
  // scratch that forward does not use, and perhaps room for the activation's argument, for which
  // the output itself will do. See modules/fused_activation.hpp.
  const std::size_t for_backward = task.activated_layer ? task.call.outputs[0].size * sizeof(T) : 0;
  if (task.activated_layer && needs_.saved_bytes == for_backward) {
    task.saved_room.region = value({task.turn.step}).room.region;
  } else {
    claim(task.saved_room, needs_.saved_bytes, turn, turn);
  }
  claim(task.scratch_room, std::max(needs_.scratch_bytes, for_backward) - for_backward, turn, turn);
}

template <class T>
bool Plan<T>::goes_in_place(const Task& task) const {
  if (!task.turn.overwrites) return false;
  const Slot<T>& input = slot(*task.turn.overwrites);
  const Slot<T>& output = task.call.outputs[0];
  if (input.size == output.size || !task.turn.demanded) return input.size == output.size;
  throw Error(place_of(blueprint_, {task.turn.step}), " is to overwrite ",
              place_of(blueprint_, *task.turn.overwrites), ", so they must have one size, got ",
              output.shape, " and ", input.shape);
}

template <class T>
void Plan<T>::claim(Room& room, std::size_t bytes, std::size_t first, std::size_t last) {
  room.bytes = std::max(room.bytes, bytes);
  room.region = placement_.add(room.bytes, first, last);
}

template <class T>
void Plan<T>::forget_sizes() {
  for (Value& own : values_) own.room = {};
  for (Task& task : tasks_) task.saved_room = task.scratch_room = {};
}

template <class T>
void Plan<T>::run() {
  for (Task& task : tasks_) {
    environment_.scratch = task.scratch;
    try {
      task.code->forward(task.call);
    } catch (...) {
      rethrow_at(place_of(module_of(task)));
    }
  }
}

template <class T>
void Plan<T>::print(std::ostream& out) const {
  for (const Task& task : tasks_) {
    const Step<T>& step = blueprint_.steps[task.turn.step];
    out << place_of(step.module);
    if (task.activated_layer) {
      out << " with " << tickgraph::to_string(setting_of(step.module, "activation"));
    }
    out << " -> " << listed(step.outputs, [](const auto& output) { return output.shape; })
        << (task.turn.overwrites ? " in place\n" : "\n");
  }
}

template class Plan<float>;
template class Plan<double>;

}  // namespace tickgraph::detail
