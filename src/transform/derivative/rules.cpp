#include "transform/derivative/rules.hpp"

#include <algorithm>
#include <array>

#include "core/row_use.hpp"
#include "nn/derivative/helpers.hpp"
#include "nn/derivative/wrappers.hpp"
#include "nn/schedule/layers.hpp"
#include "nn/schedule/purity.hpp"
#include "tickgraph/modules/choice.hpp"
#include "tickgraph/modules/take.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"

namespace tickgraph::detail {
namespace {

constexpr auto linear_types = std::to_array<std::string_view>(
    {"AveragePool1d", "AveragePool2d", "Concatenate", "CumSum", "Flatten", "GlobalAveragePool1d",
     "GlobalAveragePool2d", "Mean", "PutAt", "Reshape", "Slice", "Split", "Sum", "Take", "TakeAt",
     "Transpose", "Upsample1d", "Upsample2d", "Where"});

/// The rules of the modules without weights.
template <class T>
struct PlainRules : RuleTable<PlainRules<T>, T> {
  using Base = RuleTable<PlainRules, T>;
  using Base::apply, Base::module, Base::session, Base::t, Base::x, Base::y;
  using typename Base::Table;

  static const Table& table() {
    static const Table rules{{"Pad1d", &PlainRules::pad},
                             {"Pad2d", &PlainRules::pad},
                             {"MaxPool1d", &PlainRules::max_pool},
                             {"MaxPool2d", &PlainRules::max_pool},
                             {"GlobalMaxPool1d", &PlainRules::max_pool},
                             {"GlobalMaxPool2d", &PlainRules::max_pool},
                             {"Max", &PlainRules::extreme},
                             {"Min", &PlainRules::extreme},
                             {"MatMul", &PlainRules::product},
                             {"Softmax", &PlainRules::softmax},
                             {"LogSoftmax", &PlainRules::log_softmax},
                             {"Dropout", &PlainRules::dropout},
                             {"GaussianNoise", &PlainRules::noise},
                             {"MSE", &PlainRules::mse},
                             {"L1", &PlainRules::l1},
                             {"Huber", &PlainRules::huber},
                             {"BinaryCrossEntropy", &PlainRules::binary_cross_entropy},
                             {"CrossEntropy", &PlainRules::cross_entropy}};
    return rules;
  }

  void pad() const { t.give(0, apply(module.with({{"value", 0.0}}), {t.of(0)})); }
  void max_pool() const { t.give(0, apply(AtMaximum<T>(module), {x, t.of(0)})); }

  void extreme() const {
    const Var<T> won = nn::Compare<T>("equal")(x, apply(module.with({{"keep_dims", true}}), {x}));
    const AnyModule<T> sum = AnyModule<T>(nn::Sum<T>())
                                 .with({{"axes", setting_of(module, "axes")},
                                        {"keep_dims", setting_of(module, "keep_dims")}});
    t.give(0, apply(sum, {Scaled<T>()(won, t.of(0))}) / nn::maximum(apply(sum, {won}), 1));
  }

  void product() const {
    if (t.varies(0)) t.give(0, nn::matmul(t.of(0), t.input(1)));
    if (t.varies(1)) t.give(0, nn::matmul(x, t.of(1)));
  }

  /// The tangent less its mean under these probabilities.
  Var<T> centered(const Var<T>& probabilities) const {
    return t.of(0) - nn::sum(Scaled<T>()(probabilities, t.of(0)), -1, {.keep_dims = true});
  }
  void softmax() const { t.give(0, Scaled<T>()(y, centered(y))); }
  void log_softmax() const { t.give(0, centered(nn::exp(y))); }

  void dropout() const {
    const Var<T> mask = t.again(module, {session.filled(1, session.lengths_of(x))})[0];
    t.give(0, Scaled<T>()(mask, t.of(0)));
  }
  void noise() const { t.give(0, t.of(0)); }

  void mse() const { t.same_as({nn::mean(nn::power(x - t.input(1), 2))}); }
  void l1() const { t.same_as({nn::mean(nn::abs(x - t.input(1)))}); }
  void huber() const {
    const double delta = read_real(setting_of(module, "delta"));
    const Var<T> error = x - t.input(1);
    const Var<T> slope = nn::clamp(error, -delta, delta);
    t.same_as({nn::mean(slope * (error - slope / 2))});
  }
  void binary_cross_entropy() const { t.same_as({nn::mean(nn::softplus(x) - x * t.input(1))}); }

  void cross_entropy() const {
    const Var<T> targets = t.input(1);
    const bool labelled = targets.shape().rank() < x.shape().rank();
    Var<T> shares = targets;
    if (labelled) {
      const Var<T> labels = session.reshaped(targets, joined(session.lengths_of(targets), {{1}}));
      shares = nn::Compare<T>("equal")(labels, nn::Positions<T>(-1)(x));
      for (const std::int64_t ignored : read_integers(setting_of(module, "ignored_labels")))
        shares = shares * nn::Compare<T>("not_equal")(labels, static_cast<T>(ignored));
    }
    if (const auto weights = read_reals(setting_of(module, "class_weights")); !weights.empty())
      shares = shares * std::vector<T>(weights.begin(), weights.end());
    // A row that counts for nothing may hold anything, even NaN.
    const Var<T> logits = nn::Where<T>()(nn::sum(shares, -1, {.keep_dims = true}), x, 0);
    const Var<T> terms =
        nn::sum(Scaled<T>({0, -1})(nn::stop_gradient(shares), centered(nn::softmax(logits))), -1);
    if (!labelled) return t.give(0, nn::mean(terms));
    const Var<T> total = nn::sum(shares);
    t.give(0, nn::sum(terms) / (total + nn::Compare<T>("equal")(total, 0)));
  }
};

}  // namespace

template <class T>
bool mixes_rows(const AnyModule<T>& module, const std::vector<Shape>& inputs, const Flags& varies,
                const Shape& output, bool training) {
  if (!is_the_librarys(module)) return false;
  // If no input varies, a parameter does, which all rows share.
  if (std::ranges::count(varies, 1) == 0) return true;
  RowUse use{inputs, output, training};
  describe_rows(module, use);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (varies[i] != 0 && use.roles[i] == RowUse::Role::shared) return true;
  }
  return use.kind != RowUse::Kind::each;
}

template <class T>
void Rules<T>::as_linear(TangentRule<T>& rule) {
  const Tangents<T> t(rule);
  Vars<T> inputs = rule.inputs;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (erased(rule.module).passes_gradient(i)) inputs[i] = t.of(i);
  }
  const Vars<T> results = rule.session.graph.apply(rule.module, inputs);
  for (std::size_t i = 0; i < results.size(); ++i) t.give(i, results[i]);
}

template <class T>
bool apply_built_in_rule(TangentRule<T>& rule) {
  if (Rules<T>::of_derivatives(rule) || Rules<T>::of_scan(rule)) return true;
  if (!is_the_librarys(rule.module)) return false;
  if (std::ranges::binary_search(linear_types, rule.module.type())) {
    Rules<T>::as_linear(rule);
    return true;
  }
  return PlainRules<T>::run(rule) || Rules<T>::of_elementwise(rule) || Rules<T>::of_layers(rule);
}

template <class T>
Var<T> model_of_mean(const TangentRule<T>& rule) {
  const auto* adjoint = rule.module.template as<Adjoint<T>>();
  const auto* again = (adjoint != nullptr ? adjoint->inner : rule.module).template as<Again<T>>();
  return again != nullptr && again->inner.template as<nn::Mean<T>>() ? rule.inputs[0] : Var<T>();
}

template <class T>
void check_rows(const TangentRule<T>& rule, bool training) {
  if (const Var<T> model = model_of_mean(rule)) {
    if (output_of(model).node->call.training()) throw Error(mixing_at(model, rule.module));
    return;
  }
  std::vector<Shape> shapes;
  for (const Var<T>& input : rule.inputs) shapes.push_back(input.shape());
  Flags varies = flags_of(rule.tangents);
  AnyModule<T> module = rule.module;
  Shape output = rule.outputs[0].shape();
  // A transpose mixes rows if its module does.
  if (const auto* adjoint = rule.module.template as<Adjoint<T>>();
      adjoint && adjoint->is_linear()) {
    module = adjoint->inner;
    output = shapes[adjoint->chosen.size()];
    shapes.resize(adjoint->chosen.size());
    varies.resize(shapes.size());
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      if (adjoint->chosen[i] == 0) continue;
      shapes[i] = outlined_shape(shapes[i]);
      varies[i] = 1;
    }
  }
  if (mixes_rows(module, shapes, varies, output, training)) throw Error(mixing(module));
}

template decltype(apply_built_in_rule<float>) apply_built_in_rule<float>;
template decltype(apply_built_in_rule<double>) apply_built_in_rule<double>;
template decltype(model_of_mean<float>) model_of_mean<float>;
template decltype(model_of_mean<double>) model_of_mean<double>;
template decltype(mixes_rows<float>) mixes_rows<float>;
template decltype(mixes_rows<double>) mixes_rows<double>;
template decltype(check_rows<float>) check_rows<float>;
template decltype(check_rows<double>) check_rows<double>;
template void Rules<float>::as_linear(TangentRule<float>&);
template void Rules<double>::as_linear(TangentRule<double>&);

}  // namespace tickgraph::detail
