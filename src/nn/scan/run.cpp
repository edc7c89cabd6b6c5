#include "nn/scan/run.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/weight_state.hpp"
#include "kernels/float_mode.hpp"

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

/// The way to the call behind a context.
template <class T>
struct OpenContext : Context<T> {
  explicit OpenContext(const Context<T>& context) : Context<T>(context) {}
  using Context<T>::call;
};

/// One pass over the sequences. Values travel between the Scan's inputs and outputs, the body and
/// its delays along links, which forward copies along and backward adds back along.
template <class T, Direction Way>
class Pass {
  using Unit = typename ScanPlan<T>::Unit;
  using Stage = typename ScanPlan<T>::Stage;
  static constexpr bool forward = Way == Direction::forward;

 public:
  Pass(const Blueprint<T>& body, const nn::ScanOptions& options, const Context<T>& c)
      : body_(body),
        options_(options),
        outer_(OpenContext<T>(c).call()),
        plan_(c.template local<ScanPlan<T>>()),
        lengths_(options.lengths ? c.input(body.inputs.size()) : View<const T>()) {
    plan_.environment.scratch = outer_.environment->scratch;
    plan_.environment.hold_statistics = outer_.environment->hold_statistics;
  }

  void run_forward(Seed noise) {
    check_lengths();
    for (std::size_t i = 0; i < plan_.units.size(); ++i) {
      Unit& unit = plan_.units[i];
      if (unit.call.draws_noise) unit.call.seed = noise.derive(i);
      unit.call.draws = 0;
      bind(body_.steps[i], unit, false);
    }
    link_inputs();
    for (const Stage& stage : plan_.stages) run(stage);
    link_outputs();
    outer_.infers_inside = std::ranges::any_of(plan_.units, [](const Unit& unit) {
      const bool is_module = unit.call.environment != nullptr;
      return is_module && !unit.weights.empty() && unit.call.infers();
    });
  }

  void run_backward() {
    find_flows();
    for (std::size_t i = 0; i < plan_.units.size(); ++i) {
      bind(body_.steps[i], plan_.units[i], plan_.units[i].flows && plan_.units[i].reached);
    }
    // Links only add.
    for (const std::uint32_t index : plan_.delays) {
      clear_if_first(plan_.all[plan_.units[index].first_value]);
      clear_if_first(plan_.all[plan_.units[index].inputs[0]]);
    }
    for (const Port port : body_.outputs) clear_if_first(plan_.all[plan_.value_of(port)]);
    link_outputs();
    std::for_each(plan_.stages.rbegin(), plan_.stages.rend(), [&](auto& stage) { run(stage); });
    for (const Port port : body_.inputs) clear_if_first(plan_.all[plan_.value_of(port)]);
    link_inputs();
  }

 private:
  void check_lengths() const {
    for (std::size_t row = 0; row < lengths_.size(); ++row) {
      const double length = lengths_[row];
      if (length >= 0 && length <= plan_.time && length == std::floor(length)) continue;
      throw Error("a length must be a whole number from 0 to ", plan_.time, ", got ", lengths_[row],
                  " at position ", row);
    }
  }

  std::size_t length_of(std::size_t row) const {
    return lengths_ ? static_cast<std::size_t>(lengths_[row]) : plan_.time;
  }

  const Slot<T>& initial_state(const Unit& delay) const {
    return *outer_.inputs[outer_.input_count - plan_.delays.size() + delay.state];
  }

  /// Points a step's outputs at their memory.
  void bind(const Step<T>& step, Unit& unit, bool with_gradient) {
    for (std::size_t i = 0; i < step.outputs.size(); ++i) {
      Slot<T>& slot = plan_.all[unit.first_value + i];
      slot.first = with_gradient && !step.parameter;
      if (step.parameter) {
        const WeightState<T>& state = state_of(unit.weights[0]);
        slot.data = state.data;
        slot.gradient = with_gradient ? state.gradient : nullptr;
      } else if (step.kind == NodeKind::constant) {
        slot.data = unit.values.data();
      } else {
        const std::size_t offset = plan_.values[unit.first_value + i].offset;
        std::byte* gradients = plan_.environment.scratch + plan_.gradients_offset;
        slot.data = reinterpret_cast<T*>(outer_.saved + offset);
        slot.gradient = with_gradient ? reinterpret_cast<T*>(gradients + offset) : nullptr;
      }
    }
  }

  /// Marks the steps behind which something wants a gradient.
  void find_flows() {
    for (Unit& unit : plan_.units) {
      unit.flows = std::ranges::any_of(unit.weights, &Weight<T>::trainable);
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
        for (const std::uint32_t index : stage.steps) again = spread_flow(index) || again;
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
    if (unit.flows && unit.reached && step.module && !erased(step.module).traits().has_backward) {
      throw Error(place_of(step.module), " has no backward, but a gradient must pass through it");
    }
    return unit.flows != before;
  }

  void run(const Stage& stage) {
    const std::uint32_t only = stage.steps[0];
    if (body_.steps[only].module && !plan_.units[only].stepwise) return run_step(only, 0);
    for (std::size_t count = 0; count < plan_.time; ++count) {
      const std::size_t moment = forward ? count : plan_.time - 1 - count;
      for (const std::uint32_t value : stage.values) {
        const Place<T> place = at(value, moment);
        Slot<T>& slot = plan_.now[value];
        slot.data = place.data;
        slot.gradient = place.gradient;
        slot.first = plan_.all[value].first;
      }
      for (std::size_t i = 0; i < stage.steps.size(); ++i) {
        run_step(stage.steps[forward ? i : stage.steps.size() - 1 - i], moment);
      }
    }
    for (const std::uint32_t value : stage.values) {
      plan_.all[value].first = plan_.all[value].first && plan_.now[value].first;
    }
  }

  void run_step(std::uint32_t index, std::size_t moment) {
    const Step<T>& step = body_.steps[index];
    Unit& unit = plan_.units[index];
    if (!forward && !(unit.flows && unit.reached)) return;
    if (!step.module) return link_delay(step, unit, moment);
    unit.call.saved = outer_.saved + unit.saved_offset + moment * unit.saved_stride;
    if (!forward) return detail::run_backward(step.module, unit.call);
    try {
      erased(step.module).forward(unit.call);
    } catch (...) {
      rethrow_at(place_of(step.module));
    }
  }

  Place<T> at(std::uint32_t value, std::size_t moment) const {
    return place_in(plan_.all[value]) +
           (plan_.values[value].varies ? moment * plan_.now[value].size : 0);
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
    for (std::size_t i = 0; i < body_.inputs.size(); ++i) {
      const std::uint32_t value = plan_.value_of(body_.inputs[i]);
      if (!forward && plan_.all[value].gradient == nullptr) continue;
      for (std::size_t row = 0; row < plan_.batch; ++row) {
        const std::size_t width = plan_.now[value].size / plan_.batch;
        const std::size_t length = length_of(row);
        const Place<T> sequence = place_in(*outer_.inputs[i]) + row * plan_.time * width;
        for (std::size_t moment = 0; moment < plan_.time; ++moment) {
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
      const std::uint32_t value = plan_.value_of(body_.outputs[i]);
      for (std::size_t row = 0; row < plan_.batch; ++row) {
        const std::size_t width = plan_.now[value].size / plan_.batch;
        const std::size_t length = length_of(row);
        const Place<T> sequence = place_in(outer_.outputs[i]) + row * plan_.time * width;
        for (std::size_t moment = 0; moment < length; ++moment) {
          link(at(value, moment) + row * width, sequence + position(moment, length) * width, width);
        }
        if (forward)
          std::fill_n(sequence.data + length * width, (plan_.time - length) * width, T{0});
      }
    }
    if (!options_.final_state) return;
    for (const std::uint32_t index : plan_.delays) {
      Unit& delay = plan_.units[index];
      const Place<T> state = place_in(outer_.outputs[body_.outputs.size() + delay.state]);
      for (std::size_t ahead = 0; ahead < body_.steps[index].delay_steps; ++ahead) {
        link_state(body_.steps[index], delay, state + ahead * plan_.now[delay.first_value].size,
                   [&](std::size_t length) { return length + ahead; });
      }
    }
  }

  void link_delay(const Step<T>& step, Unit& delay, std::size_t moment) {
    if (delay.holds_source && moment >= step.delay_steps) return;
    link_state(step, delay, at(delay.first_value, moment),
               [&](std::size_t length) { return std::min(moment, last_of(length)); });
  }

  /// Links `to` with what the delay holds after `ticks_for(length)` ticks of each sequence.
  template <class Ticks>
  void link_state(const Step<T>& step, Unit& delay, Place<T> to, Ticks ticks_for) {
    const std::size_t steps = step.delay_steps;
    const std::size_t size = plan_.now[delay.first_value].size;
    const std::size_t rows = delay.by_sequence ? plan_.batch : 1;
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t width = size / rows;
      const std::size_t length = delay.by_sequence ? length_of(row) : plan_.time;
      const std::size_t ticks = ticks_for(length);
      const std::size_t fed_at = ticks < steps ? 0 : ticks - steps;
      if (!forward && is_cut(fed_at, std::min(ticks, last_of(length)), length)) continue;
      const Place<T> from = ticks < steps ? initial_row(delay, steps, ticks, row, width)
                                          : at(delay.inputs[0], fed_at) + row * width;
      link(from, to + row * width, width);
    }
  }

  Place<T> initial_row(Unit& delay, std::size_t steps, std::size_t ticks, std::size_t row,
                       std::size_t width) const {
    const auto row_of = [&](std::size_t size) { return size == width ? 0 : row * width; };
    if (!options_.initial_state) {
      return Place<T>{delay.values.data(), nullptr} + row_of(delay.values.size());
    }
    const std::size_t size = initial_state(delay).size / steps;
    return place_in(initial_state(delay)) + (ticks * size + row_of(size));
  }

  static std::size_t last_of(std::size_t length) { return length == 0 ? 0 : length - 1; }

  /// Whether truncation puts two moments of a sequence into different pieces.
  bool is_cut(std::size_t earlier, std::size_t later, std::size_t length) const {
    const std::size_t piece = options_.truncate;
    return piece != 0 && (last_of(length) - earlier) / piece != (last_of(length) - later) / piece;
  }

  const Blueprint<T>& body_;
  const nn::ScanOptions& options_;
  Call<T>& outer_;
  ScanPlan<T>& plan_;
  View<const T> lengths_;
  kernels::FlushDenormals flush_;  ///< States and gradients decay over a long sequence.
};

}  // namespace

template <class T>
void scan_forward(const Blueprint<T>& body, const nn::ScanOptions& options, Forward<T>& c,
                  Seed noise) {
  Pass<T, Direction::forward>(body, options, c).run_forward(noise);
}

template <class T>
void scan_backward(const Blueprint<T>& body, const nn::ScanOptions& options, Backward<T>& c) {
  Pass<T, Direction::backward>(body, options, c).run_backward();
}

template decltype(scan_forward<float>) scan_forward<float>;
template decltype(scan_forward<double>) scan_forward<double>;
template decltype(scan_backward<float>) scan_backward<float>;
template decltype(scan_backward<double>) scan_backward<double>;

}  // namespace tickgraph::detail
