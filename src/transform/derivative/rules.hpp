#pragma once

// The rules of the library's modules.

#include <map>
#include <string>
#include <string_view>

#include "nn/derivative/axes.hpp"
#include "tickgraph/modules/activation.hpp"
#include "tickgraph/transform/tangents.hpp"
#include "transform/derivative/sweep.hpp"

namespace tickgraph::detail {

/// Returns whether the module is one of the library's that has a rule.
template <class T>
bool apply_built_in_rule(TangentRule<T>& rule);

/// Whether the module is known to make a row of its output vary with another row of an input.
template <class T>
bool mixes_rows(const AnyModule<T>& module, const std::vector<Shape>& inputs, const Flags& varies,
                const Shape& output, bool training);

/// Throws if the rule's module does that.
template <class T>
void check_rows(const TangentRule<T>& rule, bool training);

/// A mean that follows another node's mode, as in a batch norm's derivative, counts only while that
/// node trains. For such a mean or its transpose it gives that node's Var, and otherwise none.
template <class T>
Var<T> model_of_mean(const TangentRule<T>& rule);

template <class T>
std::string mixing(const AnyModule<T>& module) {
  return place_of(module) + " mixes the rows of a batch, so there is no derivative by rows";
}

/// Names the module that makes `model`, or `otherwise` if that was cut off.
template <class T>
std::string mixing_at(const Var<T>& model, const AnyModule<T>& otherwise) {
  const AnyModule<T>& module = output_of(model).node->module;
  return mixing(module ? module : otherwise);
}

/// What the rules in a family's table work with. `Family::table()` maps types to its members.
template <class Family, class T>
struct RuleTable {
  using Table = std::map<std::string_view, void (Family::*)() const>;

  /// Returns whether the table has a rule for the module.
  static bool run(TangentRule<T>& rule) {
    const auto found = Family::table().find(rule.module.type());
    if (found == Family::table().end()) return false;
    (Family{{rule}}.*found->second)();
    return true;
  }

  Var<T> apply(const AnyModule<T>& other, const Vars<T>& inputs) const {
    return session.graph.apply(other, inputs).front();
  }

  TangentRule<T>& rule;
  Tangents<T> t{rule};
  Session<T>& session = rule.session;
  const AnyModule<T>& module = rule.module;
  const Var<T>& x = rule.inputs.front();
  const Var<T>& y = rule.outputs.front();
};

/// The rules of each family. Each of these returns whether the module is of that family.
template <class T>
struct Rules {
  static bool of_elementwise(TangentRule<T>& rule);
  static bool of_layers(TangentRule<T>& rule);
  static bool of_derivatives(TangentRule<T>& rule);
  static bool of_scan(TangentRule<T>& rule);

  /// The tangent of y = activation(x), where x has this one.
  static Var<T> through(const nn::Activation& activation, const Var<T>& x, const Var<T>& y,
                        const Var<T>& tangent);

  /// The rule of a module that is linear in all inputs that pass a gradient: the module itself.
  static void as_linear(TangentRule<T>& rule);
};

}  // namespace tickgraph::detail
