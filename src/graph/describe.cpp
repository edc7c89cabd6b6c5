#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "graph/blueprint.hpp"
#include "graph/order.hpp"

namespace tickgraph::detail {
namespace {

template <class T>
class Describer {
 public:
  explicit Describer(const Engine<T>& engine) : engine_(engine) {}

  void cut_at(Output<T> output) {
    const Port port{.step = static_cast<std::uint32_t>(blueprint_.steps.size())};
    if (!cuts_.emplace(&output.slot(), port).second) {
      throw Error(engine_.names.place(output), " is listed twice among the inputs");
    }
    blueprint_.steps.push_back(
        {.kind = NodeKind::input,
         .outputs = {result(output)},
         .roles = static_cast<std::uint8_t>(output.node->roles & ~Roles::derivative),
         .origin = output});
    blueprint_.inputs.push_back(port);
  }

  /// The nodes that `outputs` need, in the order of creation.
  std::vector<Node<T>*> needed_by(std::span<const Output<T>> outputs) const {
    std::unordered_set<Node<T>*> needed;
    std::vector<Output<T>> pending(outputs.begin(), outputs.end());
    while (!pending.empty()) {
      const Output<T> output = pending.back();
      pending.pop_back();
      Node<T>& node = *output.node;
      if (is_cut(output) || !needed.insert(&node).second) continue;
      if (node.kind == NodeKind::input) {
        throw Error(engine_.names.place(output), " is needed, but is not among the inputs");
      }
      for (std::size_t i = 0; i < node.call.input_count; ++i) pending.push_back(node.input(i));
      if (const Output<T> source = engine_.source_of(node); source.node != nullptr) {
        pending.push_back(source);
      }
    }
    std::vector<Node<T>*> sorted(needed.begin(), needed.end());
    std::ranges::sort(sorted, {}, &Node<T>::id);
    return sorted;
  }

  /// Adds the nodes, which come in the order of creation, each after whatever it reads.
  template <class Wanted>
  void add(const Wanted& wanted) {
    step_of_.reserve(wanted.size());
    const auto producer_of = [&](Node<T>& node, std::size_t index) {
      return is_cut(node.input(index)) ? nullptr : node.input(index).node;
    };
    // Delays keep their order, which states go by, even if an edit has made a later one needed
    // first.
    auto next = wanted.begin();
    for (Node<T>* node : in_order_from<T>(wanted, producer_of)) {
      if (node->kind != NodeKind::delay) {
        append(*node);
        continue;
      }
      for (; next != wanted.end() && (!*next || (*next)->id <= node->id); ++next) {
        if (*next && (*next)->kind == NodeKind::delay) append(**next);
      }
    }
  }

  Blueprint<T> finish(std::span<const Output<T>> outputs) && {
    for (Step<T>& step : blueprint_.steps) {
      if (step.kind != NodeKind::delay) continue;
      const Output<T> source = engine_.source_of(*step.origin.node);
      if (source.node != nullptr) step.inputs.push_back(port(source));
    }
    for (const Output<T> output : outputs) blueprint_.outputs.push_back(port(output));
    return std::move(blueprint_);
  }

 private:
  bool is_cut(Output<T> output) const { return cuts_.contains(&output.slot()); }

  Port port(Output<T> output) const {
    return is_cut(output) ? cuts_.at(&output.slot())
                          : Port{step_of_.at(output.node->id), output.index};
  }

  typename Step<T>::Result result(Output<T> output) const {
    const Slot<T>& slot = output.slot();
    // Where the cut goes through one output of a node that is still needed, the input has the name.
    const bool taken = is_cut(output) && cuts_.at(&slot).step < blueprint_.steps.size();
    return {declared_shape(slot), taken ? std::string() : engine_.names.of(output), slot.tracked};
  }

  void append(Node<T>& node) {
    Step<T> step{.kind = node.kind,
                 .module = node.module,
                 .mode = node.call.mode,
                 .noise_seed = node.call.seed,
                 .noise_draws = node.call.draws,
                 .roles = node.roles,
                 .origin = {&node}};
    for (std::uint32_t i = 0; i < node.call.output_count; ++i) {
      step.outputs.push_back(result({&node, i}));
    }
    for (std::size_t i = 0; i < node.call.input_count; ++i) {
      step.inputs.push_back(port(node.input(i)));
    }
    step_of_[node.id] = static_cast<std::uint32_t>(blueprint_.steps.size());
    if (node.kind == NodeKind::input) {
      blueprint_.inputs.push_back({.step = step_of_[node.id]});
    } else if (node.kind == NodeKind::constant) {
      const View<T> values = node.outputs()[0].view();
      step.values.assign(values.begin(), values.end());
    } else if (node.kind == NodeKind::parameter) {
      const WeightUse<T>& use = *node.weight_uses()[0];
      step.parameter = {use.name, use.weight()};
    } else if (node.kind == NodeKind::delay) {
      step.values = engine_.clock.delay(node).initial();
      step.delay_steps = engine_.clock.delay(node).steps();
      step.window = engine_.clock.delay(node).is_window();
    }
    blueprint_.steps.push_back(std::move(step));
  }

  const Engine<T>& engine_;
  Blueprint<T> blueprint_;
  std::unordered_map<std::uint32_t, std::uint32_t> step_of_;  ///< By id.
  std::unordered_map<const Slot<T>*, Port> cuts_;
};

}  // namespace

template <class T>
Blueprint<T> describe(const Engine<T>& engine) {
  Describer<T> describer(engine);
  describer.add(engine.nodes);
  return std::move(describer).finish({});
}

template <class T>
Blueprint<T> describe(const Engine<T>& engine, std::span<const Output<T>> inputs,
                      std::span<const Output<T>> outputs) {
  Describer<T> describer(engine);
  for (const Output<T> input : inputs) describer.cut_at(input);
  describer.add(describer.needed_by(outputs));
  return std::move(describer).finish(outputs);
}

template Blueprint<float> describe(const Engine<float>&);
template Blueprint<double> describe(const Engine<double>&);
template Blueprint<float> describe(const Engine<float>&, std::span<const Output<float>>,
                                   std::span<const Output<float>>);
template Blueprint<double> describe(const Engine<double>&, std::span<const Output<double>>,
                                    std::span<const Output<double>>);

}  // namespace tickgraph::detail
