#include "modules/fused_activation.hpp"
#include "nn/derivative/helpers.hpp"
#include "tickgraph/modules/elementwise.hpp"
#include "tickgraph/nn/operators.hpp"
#include "transform/derivative/formula.hpp"
#include "transform/derivative/rules.hpp"

namespace tickgraph::detail {
namespace {

/// slope times tangent, or an empty Var if the slope is 0. `whole` says that the tangent is sure to
/// have the shape of the product.
template <class T>
Var<T> sloped(const Polynomial<T>& slope, const Var<T>& tangent, bool whole) {
  if (slope.terms.empty()) return {};
  if (slope.is_constant() && slope.constant() == 1) return tangent;
  if (whole && !slope.is_constant() && slope.base.shape() == tangent.shape())
    return Scaled<T>(slope.terms)(slope.base, tangent);
  return tangent * slope.in(tangent.graph());
}

template <class T>
void operator_rule(TangentRule<T>& rule, std::string_view slopes) {
  using Value = Polynomial<T>;
  Session<T>& session = rule.session;
  const Vars<T>& inputs = rule.inputs;
  const std::size_t cut = slopes.find(';');
  Vars<T> terms(2);
  for (std::size_t i = 0; i < 2; ++i) {
    if (!rule.tangents[i]) continue;
    const Value slope =
        evaluate<T>(session.graph, i == 0 ? slopes.substr(0, cut) : slopes.substr(cut + 1), "aby",
                    {Value::of(inputs[0]), Value::of(inputs[1]), Value::of(rule.outputs[0])});
    const bool whole = inputs[0] == inputs[1] || covers(inputs[i].shape(), inputs[1 - i].shape());
    terms[i] = sloped(slope, rule.tangents[i], whole);
    // Unless something in it has the other operand's shape, a term alone may be too small.
    const bool spans = whole || (!slope.is_constant() && slope.base != inputs[i]);
    if (terms[i] && !spans && !rule.tangents[1 - i])
      terms[i] = session.stretched(terms[i], session.lengths_of(rule.outputs[0]));
  }
  if (count_present(terms) == 0) return;
  Tangents<T>(rule).give(
      0, terms[0] && terms[1] ? terms[0] + terms[1] : session.sum(terms[0], terms[1]));
}

}  // namespace

template <class T>
Var<T> Rules<T>::through(const nn::Activation& activation, const Var<T>& x, const Var<T>& y,
                         const Var<T>& tangent) {
  using Value = Polynomial<T>;
  const FusedActivation fused(activation);
  if (fused.is_custom())
    return sloped(Value::of(nn::activate(x, fused.derivative())), tangent, true);
  const kernels::Function function = fused.named();
  return sloped(evaluate<T>(x.graph(), kernels::facts_of(function).slope, "xypq",
                            {Value::of(x), Value::of(y), Value::number(function.first),
                             Value::number(function.second)}),
                tangent, true);
}

template <class T>
bool Rules<T>::of_elementwise(TangentRule<T>& rule) {
  const AnyModule<T>& module = rule.module;
  if (const auto op = kernels::find_operator(&kernels::Facts::type, module.type())) {
    operator_rule(rule, kernels::operators[static_cast<std::size_t>(*op)].slope);
    return true;
  }
  const auto* any_function = module.template as<nn::Activate<T>>();
  const auto activation = any_function != nullptr ? any_function->activation()
                                                  : activation_of(module.type(), module.settings());
  if (!activation) return false;
  if (const Var<T> tangent =
          through(*activation, rule.inputs[0], rule.outputs[0], rule.tangents[0]))
    Tangents<T>(rule).give(0, tangent);
  return true;
}

template bool Rules<float>::of_elementwise(TangentRule<float>&);
template bool Rules<double>::of_elementwise(TangentRule<double>&);
template Var<float> Rules<float>::through(const nn::Activation&, const Var<float>&,
                                          const Var<float>&, const Var<float>&);
template Var<double> Rules<double>::through(const nn::Activation&, const Var<double>&,
                                            const Var<double>&, const Var<double>&);

}  // namespace tickgraph::detail
