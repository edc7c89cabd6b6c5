#include "transform/derivative/sweep.hpp"

#include <algorithm>

#include "graph/order.hpp"
#include "nn/derivative/catalogue.hpp"
#include "nn/derivative/helpers.hpp"
#include "nn/derivative/wrappers.hpp"
#include "tickgraph/nn/operators.hpp"
#include "transform/derivative/rules.hpp"

namespace tickgraph {
namespace detail {
namespace {

template <class T>
const Var<T>& checked_item(const Vars<T>& vars, std::size_t index, const char* what) {
  if (index < vars.size()) return vars[index];
  throw Error("the index of an ", what, " must be less than ", vars.size(), ", got ", index);
}

/// Stands placeholders in for the tangents that a rule would have given.
template <class T>
Vars<T> leave_gap(Node<T>& node, const TangentRule<T>& rule, const MissingRule& missing) {
  require_backward(erased(node.module));
  Gap<T> gap{&node, rule.tangents, {}, missing.what()};
  for (const auto& [name, weight] : node.module.weights()) {
    if (state_of(weight).is_parameter) gap.input_tangents.push_back(rule.tangent_of(weight));
  }
  std::vector<Lengths<T>> lengths;
  for (const Var<T>& output : rule.outputs) lengths.push_back(rule.session.lengths_of(output));
  for (const Lengths<T>& own : lengths)
    gap.output_tangents.push_back(rule.session.placeholder(own));
  rule.session.gaps.emplace(output_of(gap.output_tangents.front()).node, gap);
  return gap.output_tangents;
}

}  // namespace

template <class T>
void Sweep<T>::seed(const Var<T>& x, const Var<T>& v) {
  Node<T>& node = *output_of(session.engine, x).node;
  session.roles.emplace_back(&node, Roles::variable);
  Var<T>& tangent =
      node.kind == NodeKind::parameter ? weights[&node.weight_uses()[0]->state()] : tangents[x];
  tangent = session.sum(tangent, v);
}

template <class T>
Vars<T> Sweep<T>::seed_placeholders(const Vars<T>& xs) {
  Vars<T> placeholders;
  for (const Var<T>& x : xs)
    seed(x, placeholders.emplace_back(session.placeholder(session.lengths_of(x))));
  return placeholders;
}

template <class T>
Vars<T> Sweep<T>::run(const Vars<T>& outputs, std::size_t first_id) {
  const auto if_due = [&](Node<T>* node) {
    return node->id >= first_id && !done_.contains(node) ? node : nullptr;
  };
  std::vector<Node<T>*> roots;
  for (const Var<T>& output : outputs) {
    if (!output) continue;
    Node<T>* node = output_of(session.engine, output).node;
    if (node->id >= first_id) session.roles.emplace_back(node, Roles::passed);
    roots.push_back(if_due(node));
  }
  const auto producer_of = [&](Node<T>& node, std::size_t input) {
    return erased(node.module).passes_gradient(input) ? if_due(node.edges()[input].producer)
                                                      : nullptr;
  };
  for (Node<T>* node : in_order_from<T>(roots, producer_of)) visit(*node);
  return tangents.find(outputs);
}

template <class T>
void Sweep<T>::visit(Node<T>& node) {
  done_.insert(&node);
  const Vars<T> outputs = session.outputs_of(node);
  if (node.kind == NodeKind::parameter) {
    const auto found = weights.find(&node.weight_uses()[0]->state());
    if (found == weights.end()) return;
    session.roles.emplace_back(&node, Roles::variable);
    tangents[outputs[0]] = found->second;
  }
  if (!node.module) return;
  const Vars<T> inputs = session.inputs_of(node);
  TangentRule<T> rule{session, weights, manner, node.module, inputs, tangents.find(inputs),
                      outputs};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!erased(node.module).passes_gradient(i)) rule.tangents[i] = {};
  }
  if (!rule.anything_varies()) return;
  if (manner.checks_rows) check_rows(rule, node.call.training());
  session.roles.emplace_back(&node, Roles::passed);
  try {
    rule.apply();
  } catch (const MissingRule& missing) {
    if (!manner.leaves_gaps) throw;
    rule.results = leave_gap(node, rule, missing);
  }
  if (const Var<T> model = manner.checks_rows ? model_of_mean(rule) : Var<T>()) {
    // This is 0, or an error once that node trains.
    const Again<T> refusal(InTraining<T>(mixing_at(model, node.module)));
    rule.results[0] = rule.results[0] * (1 + session.graph.apply(refusal, {model})[0]);
    session.note_like(rule.results[0], outputs[0]);
  }
  for (std::size_t i = 0; i < outputs.size(); ++i)
    tangents[outputs[i]] = session.sum(tangents.find(outputs[i]), rule.results[i]);
}

template <class T>
const Vars<T>& TangentRule<T>::apply() {
  try {
    Tangents<T> context(*this);
    if (erased(module).tangents(context) || apply_built_in_rule(*this)) return results;
  } catch (...) {
    // Users know only the module inside a wrapper.
    if (DerivativeModules<T>::inner_of(module) != nullptr) throw;
    rethrow_at(place_of(module));
  }
  throw MissingRule(place_of(module), " needs the member `tangents` for this derivative; ",
                    "`backward` alone gives only the value of a `grad`");
}

template <class T>
TangentRule<T> TangentRule<T>::inside(const AnyModule<T>& inner, Vars<T> its_inputs,
                                      Vars<T> its_tangents, Vars<T> its_outputs) const {
  return {session,
          weights,
          {.by_rows = manner.by_rows, .checks_rows = manner.checks_rows},
          inner.named(module.name()),
          std::move(its_inputs),
          std::move(its_tangents),
          std::move(its_outputs)};
}

template <class T>
Var<T> TangentRule<T>::tangent_of(const Weight<T>& weight) const {
  const auto found = weights.find(&state_of(weight));
  return found == weights.end() ? Var<T>() : found->second;
}

template <class T>
bool TangentRule<T>::anything_varies() const {
  const auto varies = [&](const NamedWeight<T>& own) {
    return weights.contains(&state_of(own.weight));
  };
  return count_present(tangents) > 0 ||
         (!weights.empty() && std::ranges::any_of(module.weights(), varies));
}

template <class T>
Weight<T> TangentRule<T>::weight(std::string_view name) const {
  for (const NamedWeight<T>& own : module.weights()) {
    if (own.name == name) return own.weight;
  }
  throw Error("it has no weight '", name, "'");
}

template class Sweep<float>;
template class Sweep<double>;
template struct TangentRule<float>;
template struct TangentRule<double>;

}  // namespace detail

template <class T>
std::size_t Tangents<T>::input_count() const {
  return rule_.inputs.size();
}

template <class T>
Var<T> Tangents<T>::input(std::size_t index) const {
  return detail::checked_item(rule_.inputs, index, "input");
}

template <class T>
Var<T> Tangents<T>::output(std::size_t index) const {
  return detail::checked_item(rule_.outputs, index, "output");
}

template <class T>
Var<T> Tangents<T>::value(const Weight<T>& weight) const {
  for (const NamedWeight<T>& own : rule_.module.weights()) {
    if (own.weight != weight) continue;
    if (detail::state_of(weight).is_parameter)
      return rule_.session.graph.parameter(Parameter<T>(weight));
    return again(detail::StatisticValue<T>(rule_.module.name(), own), {}).front();
  }
  throw Error("the weight must be one that parameters() or statistics() visits");
}

template <class T>
Var<T> Tangents<T>::of(std::size_t input) const {
  return varies(input) ? rule_.tangents[input] : rule_.session.zeros_like(rule_.inputs[input]);
}

template <class T>
Var<T> Tangents<T>::of(const Weight<T>& parameter) const {
  return varies(parameter) ? rule_.tangent_of(parameter)
                           : rule_.session.zeros_like(value(parameter));
}

template <class T>
bool Tangents<T>::varies(std::size_t input) const {
  return static_cast<bool>(detail::checked_item(rule_.tangents, input, "input"));
}

template <class T>
bool Tangents<T>::varies(const Weight<T>& parameter) const {
  return static_cast<bool>(rule_.tangent_of(parameter));
}

template <class T>
void Tangents<T>::give(std::size_t output, const Var<T>& term) const {
  detail::Session<T>& session = rule_.session;
  const Var<T> y = this->output(output);
  detail::output_of(session.engine, term);
  const Var<T> whole =
      term.shape() == y.shape() ? term : session.stretched(term, session.lengths_of(y));
  session.note_like(whole, y);
  rule_.results[output] = session.sum(rule_.results[output], whole);
}

template <class T>
void Tangents<T>::same_as(const std::vector<Var<T>>& outputs) const {
  if (outputs.size() != rule_.outputs.size())
    throw Error("same_as needs ", rule_.outputs.size(), " Vars, got ", outputs.size());
  detail::Sweep<T> sweep(rule_.session, rule_.manner);
  sweep.manner.checks_rows = false;
  for (const auto& [name, weight] : rule_.module.weights()) {
    if (varies(weight)) sweep.weights[&detail::state_of(weight)] = of(weight);
  }
  for (std::size_t i = 0; i < input_count(); ++i) {
    if (varies(i)) sweep.tangents[input(i)] = of(i);
  }
  const std::vector<Var<T>> tangents = sweep.run(outputs, rule_.first_id);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i].shape().matches(output(i).shape()))
      throw Error("same_as needs shape ", output(i).shape(), ", got ", outputs[i].shape());
    if (tangents[i]) give(i, tangents[i]);
  }
}

template <class T>
std::vector<Var<T>> Tangents<T>::again(const AnyModule<T>& module,
                                       const std::vector<Var<T>>& inputs) const {
  if (!module) throw Error("an empty AnyModule cannot be applied");
  // A copy of a user's module may lack the name that its node was given.
  const AnyModule<T> named = module.name().empty() ? module.named(rule_.module.name()) : module;
  return rule_.session.graph.apply(detail::Again<T>(named), detail::joined({rule_.source}, inputs));
}

template class Tangents<float>;
template class Tangents<double>;

}  // namespace tickgraph
