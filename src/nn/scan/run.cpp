#include <algorithm>
#include <cmath>
#include <functional>

#include "core/weight_state.hpp"
#include "kernels/float_mode.hpp"
#include "nn/scan/plan.hpp"

namespace tickgraph::detail {
namespace {

enum class Direction : std::uint8_t { forward, backward };

/// Some values, and their gradient if it is wanted.
template <class T>
struct Place {
  T* data;
  T* gradient;

  Place operator+(std::size_t count) const {
    return {data + count, gradient == nullptr ? nullptr : gradient + count};
  }
};

template <class T>
Place<T> place_in(const Slot<T>& slot) {
  return {slot.data, slot.gradient};
}

/// One pass over the sequences. Values travel between the Scan's inputs and outputs, the body and
/// its delays along links, which forward copies along and backward adds back along.
template <class T, Direction Way>
class Pass {
  using Unit = typename ScanPlan<T>::Unit;
  using Stage = typename ScanPlan<T>::Stage;
  using Task = typename Schedule<T>::Task;
  static constexpr bool forward = Way == Direction::forward;

 public:
  Pass(ScanPlan<T>& plan, Call<T>& outer) : plan_(plan), outer_(outer) {
    schedule_.environment.hold_statistics = outer.environment->hold_statistics;
    schedule_.environment.learns = outer.environment->learns;
    schedule_.follow_weights();
    schedule_.bind(outer.saved, outer.environment->scratch);
    for (std::size_t i = sequences_; i < body_.inputs.size(); ++i) {
      schedule_.slot(body_.inputs[i]).data = outer.inputs[i]->data;
    }
    for (const std::uint32_t index : plan_.delays) {
      if (!plan_.units[index].holds_source) continue;
      const std::uint32_t source = source_of(index);
      whole({index}).data =
          schedule_.all[source].data - schedule_.values[source].lead * schedule_.now[source].size;
    }
  }

  void run_forward(Seed noise) {
    check_lengths();
    for (Task& task : schedule_.tasks) {
      if (task.call.draws_noise) task.call.seed = noise.derive(schedule_.step_of(task).noise_draws);
      task.call.draws = 0;
    }
    link_inputs();
    for (const Stage& stage : plan_.stages) run(stage);
    link_outputs();
    outer_.infers_inside = std::ranges::any_of(schedule_.tasks, [&](const Task& task) {
      return !plan_.units[task.turn.step].weights.empty() && task.call.infers();
    });
  }

  void run_backward() {
    find_flows();
    for (std::uint32_t i = 0; i < plan_.units.size(); ++i) bind_gradients(i);
    for (std::size_t i = sequences_; i < body_.inputs.size(); ++i) {
      if (plan_.units[body_.inputs[i].step].reached)
        whole(body_.inputs[i]).gradient = outer_.inputs[i]->gradient;
    }
    // Links only add.
    for (const std::uint32_t index : plan_.delays) {
      clear_if_first(whole({index}));
      clear_if_first(schedule_.whole(source_of(index)));
    }
    for (const Port port : body_.outputs) clear_if_first(whole(port));
    link_outputs();
    std::for_each(plan_.stages.rbegin(), plan_.stages.rend(), [&](auto& stage) { run(stage); });
    for (const Port port : body_.inputs) clear_if_first(whole(port));
    link_inputs();
  }

 private:
  void check_lengths() const {
    for (std::size_t row = 0; row < lengths_.size(); ++row) {
      const double length = lengths_[row];
      if (length >= 0 && length <= time_ && length == std::floor(length)) continue;
      throw Error("a length must be a whole number from 0 to ", time_, ", got ", lengths_[row],
                  " at position ", row);
    }
  }

  std::size_t length_of(std::size_t row) const {
    return lengths_ ? static_cast<std::size_t>(lengths_[row]) : time_;
  }

  const Slot<T>& initial_state(const Unit& delay) const {
    return *outer_.inputs[outer_.input_count - plan_.delays.size() + delay.state];
  }

  Slot<T>& whole(Port port) const { return schedule_.whole(schedule_.index_of(port)); }
  std::uint32_t source_of(std::uint32_t delay) const {
    return schedule_.index_of(body_.steps[delay].inputs[0]);
  }

  void bind_gradients(std::uint32_t index) {
    const Step<T>& step = body_.steps[index];
    const Unit& unit = plan_.units[index];
    for (std::uint32_t i = 0; i < step.outputs.size(); ++i) {
      Slot<T>& slot = whole({index, i});
      const auto& value = schedule_.values[schedule_.index_of({index, i})];
      slot.first = unit.flows && unit.reached && (value.placed || value.varies);
      slot.gradient = slot.first ? schedule_.gradient_of(slot.data) : nullptr;
      if (step.parameter && unit.flows && unit.reached)
        slot.gradient = state_of(unit.weights[0]).gradient;
    }
  }

  /// Marks the steps behind which something wants a gradient.
  void find_flows() {
    for (Unit& unit : plan_.units) {
      unit.flows =
          schedule_.environment.learns && std::ranges::any_of(unit.weights, &Weight<T>::trainable);
    }
    for (std::size_t i = 0; i < body_.inputs.size(); ++i) {
      plan_.units[body_.inputs[i].step].flows = outer_.inputs[i]->gradient != nullptr;
    }
    for (const std::uint32_t index : plan_.delays) {
      Unit& delay = plan_.units[index];
      delay.flows = options_.initial_state && initial_state(delay).gradient != nullptr;
    }
    for (const Stage& stage : plan_.stages) {
      for (bool again = true; again;) {
        again = false;
        for (const Task& task : stage.tasks) again = spread_flow(task.turn.step) || again;
      }
    }
  }

  /// Returns whether the step has only now turned out to flow.
  bool spread_flow(std::uint32_t index) {
    const Step<T>& step = body_.steps[index];
    Unit& unit = plan_.units[index];
    const bool before = unit.flows;
    for (std::size_t i = 0; i < step.inputs.size() && !unit.flows; ++i) {
      unit.flows = plan_.units[step.inputs[i].step].flows &&
                   (!step.module || erased(step.module).passes_gradient(i));
    }
    if (unit.flows && unit.reached && step.module) require_backward(erased(step.module));
    return unit.flows != before;
  }

  void run(const Stage& stage) {
    if (Task& only = stage.tasks[0]; only.code != nullptr && !only.stepwise) return run(only, 0);
    for (std::size_t count = 0; count < time_; ++count) {
      const std::size_t moment = forward ? count : time_ - 1 - count;
      for (const std::uint32_t value : stage.values) {
        const Place<T> place = at(value, moment);
        Slot<T>& slot = schedule_.now[value];
        slot.data = place.data;
        slot.gradient = place.gradient;
        slot.first = schedule_.all[value].first;
      }
      for (std::size_t i = 0; i < stage.tasks.size(); ++i) {
        run(stage.tasks[forward ? i : stage.tasks.size() - 1 - i], moment);
      }
    }
    for (const std::uint32_t value : stage.values) {
      schedule_.all[value].first = schedule_.all[value].first && schedule_.now[value].first;
    }
  }

  void run(Task& task, std::size_t moment) {
    const std::uint32_t index = task.turn.step;
    if (!forward && !(plan_.units[index].flows && plan_.units[index].reached)) return;
    if (task.code == nullptr) return link_delay(index, moment);
    task.call.saved = schedule_.saved_of(task) + moment * task.saved_stride;
    schedule_.environment.scratch = task.scratch;
    schedule_.environment.moment = moment;
    const AnyModule<T>& module = body_.steps[index].module;
    if (const auto* site = static_cast<const Site<T>*>(outer_.environment->site)) {
      return Site<T>{{}, site->probes, site->node, module, task.call, !forward, site, &body_, index}
          .run();
    }
    forward ? detail::run_forward(*task.code, task.call) : detail::run_backward(module, task.call);
  }

  Place<T> at(std::uint32_t value, std::size_t moment) const {
    const Slot<T>& slot = schedule_.whole(value);
    const std::size_t offset =
        schedule_.values[value].varies ? moment * schedule_.now[value].size : 0;
    return Place<T>{slot.data, forward ? nullptr : slot.gradient} + offset;
  }

  static void link(Place<T> from, Place<T> to, std::size_t count) {
    if constexpr (forward) {
      std::copy_n(from.data, count, to.data);
    } else if (from.gradient != nullptr && to.gradient != nullptr) {
      std::transform(to.gradient, to.gradient + count, from.gradient, from.gradient, std::plus<>());
    }
  }

  /// Where in a sequence of this length the step lies that runs at this moment.
  std::size_t position(std::size_t moment, std::size_t length) const {
    return options_.reverse ? length - 1 - moment : moment;
  }

  // Beyond its length a sequence repeats its last step, inputs and state alike. Anything else
  // might overflow, and a zero gradient times infinity would spoil the weights' gradients.
  void link_inputs() {
    for (std::size_t i = 0; i < sequences_; ++i) {
      const std::uint32_t value = schedule_.index_of(body_.inputs[i]);
      if (!forward && schedule_.all[value].gradient == nullptr) continue;
      for (std::size_t row = 0; row < plan_.batch; ++row) {
        const std::size_t width = schedule_.now[value].size / plan_.batch;
        const std::size_t length = length_of(row);
        const Place<T> sequence = place_in(*outer_.inputs[i]) + row * time_ * width;
        for (std::size_t moment = 0; moment < time_; ++moment) {
          const Place<T> to = at(value, moment) + row * width;
          if (length != 0) {
            link(sequence + position(std::min(moment, length - 1), length) * width, to, width);
          } else if (forward) {
            std::fill_n(to.data, width, T{0});
          }
        }
      }
    }
  }

  void link_outputs() {
    for (std::size_t i = 0; i < body_.outputs.size(); ++i) {
      const std::uint32_t value = schedule_.index_of(body_.outputs[i]);
      for (std::size_t row = 0; row < plan_.batch; ++row) {
        const std::size_t width = schedule_.now[value].size / plan_.batch;
        const std::size_t length = length_of(row);
        const Place<T> sequence = place_in(outer_.outputs[i]) + row * time_ * width;
        for (std::size_t moment = 0; moment < length; ++moment) {
          link(at(value, moment) + row * width, sequence + position(moment, length) * width, width);
        }
        if (forward) std::fill_n(sequence.data + length * width, (time_ - length) * width, T{0});
      }
    }
    if (!options_.final_state) return;
    for (const std::uint32_t index : plan_.delays) {
      const Place<T> state =
          place_in(outer_.outputs[body_.outputs.size() + plan_.units[index].state]);
      for (std::size_t ahead = 0; ahead < body_.steps[index].delay_steps; ++ahead) {
        link_state(index, state + ahead * schedule_.slot({index}).size,
                   [&](std::size_t length) { return length + ahead; });
      }
    }
  }

  void link_delay(std::uint32_t index, std::size_t moment) {
    if (plan_.units[index].holds_source && moment >= body_.steps[index].delay_steps) return;
    link_state(index, at(schedule_.index_of({index}), moment),
               [&](std::size_t length) { return std::min(moment, last_of(length)); });
  }

  /// Links `to` with what the delay holds after `ticks_for(length)` ticks of each sequence.
  template <class Ticks>
  void link_state(std::uint32_t index, Place<T> to, Ticks ticks_for) {
    const Unit& delay = plan_.units[index];
    const std::size_t steps = body_.steps[index].delay_steps;
    const std::size_t rows = delay.by_sequence ? plan_.batch : 1;
    const bool holds_tangent = plan_.delays.size() - delay.state <= plan_.tangent_states;
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t width = schedule_.slot({index}).size / rows;
      const std::size_t length = delay.by_sequence ? length_of(row) : time_;
      const std::size_t ticks = ticks_for(length);
      const std::size_t fed_at = ticks < steps ? 0 : ticks - steps;
      if ((!forward || holds_tangent) && is_cut(fed_at, std::min(ticks, last_of(length)), length)) {
        if (forward) std::fill_n(to.data + row * width, width, T{0});
        continue;
      }
      const Place<T> from = ticks < steps ? initial_row(index, ticks, row, width)
                                          : at(source_of(index), fed_at) + row * width;
      link(from, to + row * width, width);
    }
  }

  Place<T> initial_row(std::uint32_t index, std::size_t ticks, std::size_t row,
                       std::size_t width) const {
    const auto row_of = [&](std::size_t size) { return size == width ? 0 : row * width; };
    Step<T>& step = schedule_.draft.blueprint.steps[index];
    if (!options_.initial_state)
      return Place<T>{step.values.data(), nullptr} + row_of(step.values.size());
    const Slot<T>& state = initial_state(plan_.units[index]);
    const std::size_t size = state.size / step.delay_steps;
    return place_in(state) + (ticks * size + row_of(size));
  }

  static std::size_t last_of(std::size_t length) { return length == 0 ? 0 : length - 1; }

  /// Whether truncation puts two moments of a sequence into different pieces.
  bool is_cut(std::size_t earlier, std::size_t later, std::size_t length) const {
    const std::size_t piece = options_.truncate;
    return piece != 0 && (last_of(length) - earlier) / piece != (last_of(length) - later) / piece;
  }

  ScanPlan<T>& plan_;
  Call<T>& outer_;
  Schedule<T>& schedule_ = plan_.schedule;
  const Blueprint<T>& body_ = plan_.body;
  const nn::ScanOptions& options_ = plan_.options;
  std::size_t time_ = schedule_.time;
  std::size_t sequences_ = schedule_.draft.sequences;
  View<const T> lengths_ =
      options_.lengths ? outer_.inputs[body_.inputs.size()]->view() : View<T>();
  kernels::FlushDenormals flush_;  ///< States and gradients decay over a long sequence.
};

}  // namespace

template <class T>
void ScanPlan<T>::forward(Call<T>& outer, Seed noise) {
  Pass<T, Direction::forward>(*this, outer).run_forward(noise);
}

template <class T>
void ScanPlan<T>::backward(Call<T>& outer) {
  Pass<T, Direction::backward>(*this, outer).run_backward();
}

template void ScanPlan<float>::forward(Call<float>&, Seed);
template void ScanPlan<double>::forward(Call<double>&, Seed);
template void ScanPlan<float>::backward(Call<float>&);
template void ScanPlan<double>::backward(Call<double>&);

}  // namespace tickgraph::detail
