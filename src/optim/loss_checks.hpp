#pragma once

// What an `Objective` refuses to be made from.

#include <algorithm>
#include <array>
#include <numeric>
#include <string>
#include <vector>

#include "graph/access.hpp"
#include "graph/order.hpp"
#include "optim/checks.hpp"
#include "optim/loss.hpp"

namespace tickgraph::detail {

[[noreturn]] inline void refuse_loss(const Shape& shape) {
  throw Error("Objective: the loss must be one number, got shape ", shape,
              "; reduce it, or use Objective::least_squares");
}

template <class T>
std::vector<Node<T>*> needed_by(const Var<T>& output) {
  return in_order_from<T>(std::array{output_of(output).node}, present_producer<T>);
}

template <class T>
void refuse_delays(const Var<T>& output, const std::string& what) {
  for (Node<T>* node : needed_by(output)) {
    if (node->kind != NodeKind::delay) continue;
    throw Error("Objective: ", what, " reads ", engine_of(output).names.place({node}),
                ", where gradients stop; fit a sequence through nn::Scan, or hold the state "
                "still with {.hold_state = true}");
  }
}

template <class T>
Var<T> constrained_var(const Graph<T>& graph, const std::string& name) {
  try {
    return graph.var(name);
  } catch (const Error& error) {
    throw Error("Objective: a constraint needs a named Var, but ", error.what());
  }
}

/// Throws if the samples set an input that is in the point, or that a constraint reads. Only a
/// load shows what they set, so it tries one on a clone.
template <class T>
void refuse_sampled(const LossDefinition<T>& definition, const std::vector<Variable>& variables) {
  const std::vector<Bound>& constraints = definition.options.constraints;
  if (constraints.empty() && std::ranges::none_of(variables, &Variable::is_input)) return;
  const Graph<T> copy = definition.graph.clone({.share_parameters = true});
  Engine<T>& engine = engine_of(copy);
  for (const auto& node : engine.nodes) {
    if (node->kind == NodeKind::input) engine.unset(*node);
  }
  std::vector<std::size_t> rows(
      std::min<std::size_t>(definition.options.chunk, definition.samples->size()));
  std::iota(rows.begin(), rows.end(), 0);
  Samples<T>(*definition.samples).load(copy, rows);
  for (const auto& [name, is_input] : variables) {
    if (is_input && copy.var(name).valid())
      throw Error("Objective: input '", name, "' is in `over`, so it cannot come from the Samples");
  }
  for (const Bound& constraint : constraints) {
    for (Node<T>* node : needed_by(copy.var(constraint.name))) {
      if (node->kind != NodeKind::input || !node->valid) continue;
      throw Error("Objective: the constraint on '", constraint.name, "' reads ",
                  engine.names.place({node}), ", which comes from the Samples, a chunk at a time; ",
                  "give it an input of its own");
    }
  }
}

/// The variables of the point. Throws if the definition makes no loss.
template <class T>
std::vector<Variable> checked_variables(const LossDefinition<T>& definition) {
  const ObjectiveOptions& options = definition.options;
  const Engine<T>& engine = engine_of(definition.graph);
  output_of(engine, definition.output);  // Throws for a Var of another graph.
  const Shape shape = definition.output.shape();
  if (!definition.squares && std::ranges::any_of(shape, [](auto n) { return !matches(n, 1); })) {
    refuse_loss(shape);
  }
  if (options.chunk != any) Checks{"Objective"}.count("chunk", options.chunk);
  Checks{"Objective"}.not_negative("constraint_tolerance", options.constraint_tolerance);
  if (!options.hold_state) refuse_delays(definition.output, "the loss");
  for (const Bound& constraint : options.constraints) {
    const Var<T> constrained = constrained_var(definition.graph, constraint.name);
    if (!options.hold_state) refuse_delays(constrained, "'" + constraint.name + "'");
  }
  std::vector<Variable> variables = variables_of(engine, options.over);
  if (definition.samples) refuse_sampled(definition, variables);
  return variables;
}

}  // namespace tickgraph::detail
