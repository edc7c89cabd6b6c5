// The tangent of a Scan is another Scan, whose body carries a tangent beside each value.

#include <algorithm>

#include "nn/derivative/helpers.hpp"
#include "nn/scan/access.hpp"
#include "nn/schedule/layers.hpp"
#include "transform/derivative/rules.hpp"

namespace tickgraph::detail {
namespace {

template <class T>
class ScanRule {
 public:
  ScanRule(TangentRule<T>& rule, const nn::Scan<T>& scan)
      : rule_(rule), body_(ScanAccess<T>::body(scan)) {
    graph_.set_training(output_of(rule.source).node->call.training());
    built_ = build(engine_of(graph_), body_, {.keep_noise = true});
    for (std::uint32_t i = 0; i < body_.steps.size(); ++i) {
      if (body_.steps[i].kind == NodeKind::delay) delays_.push_back(i);
      // The new body must draw the same noise, though its steps stand elsewhere.
      if (count("tangent_states") == any) built_.steps[i].node->call.draws = i;
    }
  }

  void apply() {
    Session<T> session(graph_);
    Sweep<T> sweep(session,
                   {.by_rows = rule_.manner.by_rows, .checks_rows = rule_.manner.checks_rows});
    const std::size_t sequences = body_.inputs.size() - count("fixed_inputs");
    add_inputs(sweep, 0, sequences);
    const std::size_t all_sequences = inputs_.size();
    add_inputs(sweep, sequences, body_.inputs.size());
    for (const auto& [name, weight] : rule_.module.weights()) {
      const Var<T> tangent = rule_.tangent_of(weight);
      Var<T>* inner = tangent ? &sweep.weights[&state_of(weight)] : nullptr;
      if (inner != nullptr && !*inner) *inner = add_input(weight.shape(), tangent);
    }
    arguments_.insert(arguments_.end(), rule_.inputs.begin() + std::ssize(body_.inputs),
                      rule_.inputs.end());
    add_delays(sweep);
    if (!add_outputs(sweep)) return;

    const std::size_t earlier = count("tangent_states") == any ? 0 : count("tangent_states");
    const AnyModule<T> scan =
        AnyModule<T>(nn::Scan<T>(inputs_, outputs_))
            .with(rule_.module.settings())
            .with({{"fixed_inputs", static_cast<std::int64_t>(inputs_.size() - all_sequences)},
                   {"tangent_states", static_cast<std::int64_t>(earlier + moving_.size())}});
    const Vars<T> results = t_.again(scan, arguments_);
    for (std::size_t i = 0; i < given_.size(); ++i) t_.give(given_[i], results[i]);
    for (std::size_t i = 0; i < moving_.size() && flag("final_state"); ++i)
      t_.give(body_.outputs.size() + moving_[i], results[results.size() - moving_.size() + i]);
  }

 private:
  std::size_t count(std::string_view name) const {
    return read_integer(setting_of(rule_.module, name));
  }
  bool flag(std::string_view name) const { return read_bool(setting_of(rule_.module, name)); }
  Var<T> var(Port port) const { return var_in(graph_, built_[port]); }
  std::size_t input_of_state(std::size_t delay) const {
    return rule_.inputs.size() - delays_.size() + delay;
  }

  Var<T> add_input(const Shape& shape, const Var<T>& argument) {
    arguments_.push_back(argument);
    return inputs_.emplace_back(graph_.input({}, shape));
  }

  /// Lists some of the body's inputs, and then their tangents.
  void add_inputs(Sweep<T>& sweep, std::size_t first, std::size_t last) {
    for (std::size_t i = first; i < last; ++i) {
      inputs_.push_back(var(body_.inputs[i]));
      arguments_.push_back(rule_.inputs[i]);
    }
    for (std::size_t i = first; i < last; ++i) {
      const Var<T> input = var(body_.inputs[i]);
      if (t_.varies(i)) sweep.tangents[input] = add_input(input.shape(), t_.of(i));
    }
  }

  /// By step: whether a tangent can reach it, through delays too.
  std::vector<bool> moving_steps() const {
    std::vector<std::vector<std::uint32_t>> readers(body_.steps.size());
    std::vector<std::uint32_t> pending;
    const auto varies = [&](const NamedWeight<T>& own) { return t_.varies(own.weight); };
    for (std::uint32_t i = 0; i < body_.steps.size(); ++i) {
      const Step<T>& step = body_.steps[i];
      for (std::size_t j = 0; j < step.inputs.size(); ++j) {
        if (!step.module || erased(step.module).passes_gradient(j))
          readers[step.inputs[j].step].push_back(i);
      }
      if (step.module ? std::ranges::any_of(step.module.weights(), varies)
                      : step.parameter && varies(*step.parameter))
        pending.push_back(i);
    }
    for (std::size_t i = 0; i < body_.inputs.size(); ++i) {
      if (t_.varies(i)) pending.push_back(body_.inputs[i].step);
    }
    for (std::size_t i = 0; i < delays_.size() && flag("initial_state"); ++i) {
      if (t_.varies(input_of_state(i))) pending.push_back(delays_[i]);
    }
    std::vector<bool> moves(body_.steps.size());
    while (!pending.empty()) {
      const std::uint32_t step = pending.back();
      pending.pop_back();
      if (!moves[step]) pending.insert(pending.end(), readers[step].begin(), readers[step].end());
      moves[step] = true;
    }
    return moves;
  }

  void add_delays(Sweep<T>& sweep) {
    const std::vector<bool> moves = moving_steps();
    for (std::size_t i = 0; i < delays_.size(); ++i) {
      const Step<T>& step = body_.steps[delays_[i]];
      states_.push_back(var({delays_[i]}));
      if (!moves[delays_[i]]) continue;
      moving_.push_back(i);
      sweep.tangents[states_[i]] =
          graph_.delay(step.outputs[0].shape, 0, {.steps = step.delay_steps});
      if (flag("initial_state")) arguments_.push_back(t_.of(input_of_state(i)));
    }
    for (const std::size_t i : moving_) {
      const Var<T> source = var(body_.steps[delays_[i]].inputs[0]);
      const Var<T> tangent = sweep.run({source})[0];
      states_.push_back(sweep.tangents.find(states_[i]));
      states_.back().feed(tangent ? tangent : sweep.session.zeros_like(source));
    }
  }

  /// Returns whether anything that the Scan gives has a tangent.
  bool add_outputs(Sweep<T>& sweep) {
    for (std::size_t i = 0; i < body_.outputs.size(); ++i) {
      const Var<T> tangent = sweep.run({var(body_.outputs[i])})[0];
      if (!tangent) continue;
      given_.push_back(i);
      outputs_.push_back(tangent);
    }
    if (outputs_.empty() && (moving_.empty() || !flag("final_state"))) return false;
    if (outputs_.empty()) outputs_.push_back(var(body_.outputs[0]));
    // A Scan keeps only the delays that its outputs need, but the states must all keep their
    // places.
    Shaped<T> anchor;
    for (std::size_t axis = 0; axis < outputs_[0].shape().rank(); ++axis)
      anchor.sizes.push_back(Shaped<T>::size_at(0, axis));
    outputs_[0] = anchor(joined({outputs_[0]}, states_));
    return true;
  }

  TangentRule<T>& rule_;
  Tangents<T> t_{rule_};
  const Blueprint<T>& body_;
  const Graph<T> graph_;
  Built<T> built_;
  std::vector<std::uint32_t> delays_;  ///< Their steps.
  std::vector<std::size_t> moving_;    ///< The delays that have a tangent.
  std::vector<std::size_t> given_;     ///< The outputs that have one.
  Vars<T> states_;
  Vars<T> inputs_;
  Vars<T> outputs_;
  Vars<T> arguments_;  ///< The new Scan's inputs.
};

}  // namespace

template <class T>
bool Rules<T>::of_scan(TangentRule<T>& rule) {
  const auto* scan = rule.module.template as<nn::Scan<T>>();
  if (scan != nullptr) ScanRule<T>(rule, *scan).apply();
  return scan != nullptr;
}

template bool Rules<float>::of_scan(TangentRule<float>&);
template bool Rules<double>::of_scan(TangentRule<double>&);

}  // namespace tickgraph::detail
