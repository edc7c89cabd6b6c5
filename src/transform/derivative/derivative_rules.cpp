// The rules of the modules that derivatives are made of, which let derivatives nest.

#include "nn/derivative/helpers.hpp"
#include "nn/derivative/wrappers.hpp"
#include "nn/stream/taps.hpp"
#include "tickgraph/modules/choice.hpp"
#include "transform/derivative/directions.hpp"
#include "transform/derivative/rules.hpp"
#include "transform/derivative/transpose.hpp"

namespace tickgraph::detail {
namespace {

template <class T>
void give_all(TangentRule<T>& rule, const Vars<T>& terms) {
  for (std::size_t i = 0; i < terms.size(); ++i) {
    if (terms[i]) Tangents<T>(rule).give(i, terms[i]);
  }
}

/// A term for each input from `first` on that varies, where the module is linear in each alone.
template <class T>
void give_by_product_rule(TangentRule<T>& rule, std::size_t first) {
  for (std::size_t i = first; i < rule.inputs.size(); ++i) {
    if (!rule.tangents[i]) continue;
    Vars<T> inputs = rule.inputs;
    inputs[i] = rule.tangents[i];
    give_all(rule, rule.session.graph.apply(rule.module, inputs));
  }
}

template <class T>
void rule_of(TangentRule<T>& rule, Scaled<T> scaled) {
  give_by_product_rule(rule, 1);
  scaled.polynomial = differentiated(scaled.polynomial);
  if (!rule.tangents[0] || scaled.polynomial.empty()) return;
  if (Flags& flags = scaled.directed; !flags.empty())
    flags.insert(flags.end() - 1, std::uint8_t{flags[0]});
  give_all(rule, {scaled(joined(rule.inputs, {rule.tangents[0]}))});
}

template <class T>
void rule_of(TangentRule<T>& rule, const Again<T>& again) {
  if (model_of_mean(rule)) return Rules<T>::as_linear(rule);
  const auto rest = [](const Vars<T>& vars) { return Vars<T>(vars.begin() + 1, vars.end()); };
  TangentRule<T> inner =
      rule.inside(again.inner, rest(rule.inputs), rest(rule.tangents), rule.outputs);
  inner.source = rule.inputs[0];
  give_all(rule, inner.apply());
}

// Rules unbind only products, which are linear in their input and in their weight.
template <class T>
void rule_of(TangentRule<T>& rule, const Unbound<T>& /*unbound*/) {
  give_by_product_rule(rule, 0);
}

// It is linear in the gradients. By the module's other inputs and its weights, the derivative of
// the transpose is the transpose of the module's derivative.
template <class T>
void rule_of(TangentRule<T>& rule, const Adjoint<T>& adjoint) {
  if (!adjoint.is_linear()) throw Error(adjoint.refusal);
  Session<T>& session = rule.session;
  const auto count = std::ssize(adjoint.chosen);
  Vars<T> inputs(rule.inputs.begin(), rule.inputs.begin() + count);
  if (count_present(Vars<T>(rule.tangents.begin() + count, rule.tangents.end())) > 0) {
    Vars<T> moved = inputs;
    while (moved.size() < rule.inputs.size()) moved.push_back(Tangents<T>(rule).of(moved.size()));
    give_all(rule, session.graph.apply(rule.module, moved));
  }
  Vars<T> placeholders;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (adjoint.chosen[i] == 0) continue;
    const Lengths<T> lengths = session.lengths_of(inputs[i]);
    inputs[i] =
        placeholders.emplace_back(session.placeholder(part(lengths, 0, lengths.size() - 1)));
  }
  TangentRule<T> inner =
      rule.inside(adjoint.inner, inputs, {rule.tangents.begin(), rule.tangents.begin() + count},
                  session.graph.apply(adjoint.inner.named(rule.module.name()), inputs));
  if (!inner.anything_varies()) return;
  give_all(rule, transposed<T>(session, placeholders, inner.apply(),
                               {rule.inputs.begin() + count, rule.inputs.end()}));
}

template <class T>
void rule_of(TangentRule<T>& rule, const Each<T>& each) {
  Session<T>& session = rule.session;
  Directions<T> directions(session, each.axis, session.next_id());
  const auto one_direction = [&](const Var<T>& all) {
    Lengths<T> lengths = session.lengths_of(all);
    lengths.erase(lengths.begin() + std::min(each.axis, lengths.size() - 1));
    Var<T> one = session.placeholder(lengths);
    directions.seed(one, all);
    return one;
  };
  Vars<T> inputs = rule.inputs;
  Vars<T> tangents = rule.tangents;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (each.directed[i] == 0) continue;
    inputs[i] = one_direction(inputs[i]);
    if (tangents[i]) tangents[i] = one_direction(tangents[i]);
  }
  const Vars<T> outputs = session.graph.apply(each.inner.named(rule.module.name()), inputs);
  for (std::size_t i = 0; i < outputs.size(); ++i) directions.seed(outputs[i], rule.outputs[i]);
  give_all(rule, directions.all(rule.inside(each.inner, inputs, tangents, outputs).apply()));
}

template <class... M, class T>
bool apply_rule_of_one(TangentRule<T>& rule) {
  const auto apply = [&](const auto* module) {
    if (module != nullptr) rule_of(rule, *module);
    return module != nullptr;
  };
  return (apply(rule.module.template as<M>()) || ...);
}

}  // namespace

template <class T>
bool Rules<T>::of_derivatives(TangentRule<T>& rule) {
  if (rule.module.template as<Shaped<T>>() || rule.module.template as<AtMaximum<T>>()) {
    as_linear(rule);
    return true;
  }
  if (const auto* taps = rule.module.template as<Taps<T>>()) {
    // The past is a delay, which does not vary.
    const Var<T> still = nn::Where<T>()(rule.session.graph.constant(0), rule.inputs[1], 0);
    const Tangents<T> t(rule);
    t.give(0, (*taps)(t.of(0), still));
    return true;
  }
  return apply_rule_of_one<Scaled<T>, Again<T>, Unbound<T>, Adjoint<T>, Each<T>>(rule);
}

template bool Rules<float>::of_derivatives(TangentRule<float>&);
template bool Rules<double>::of_derivatives(TangentRule<double>&);

}  // namespace tickgraph::detail
