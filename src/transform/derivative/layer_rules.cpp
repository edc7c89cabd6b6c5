// The rules of the modules with weights. Where that costs little, a rule just says what the module
// computes, with simpler ones.

#include <cmath>
#include <limits>
#include <numeric>

#include "modules/fused_activation.hpp"
#include "nn/derivative/helpers.hpp"
#include "nn/derivative/wrappers.hpp"
#include "nn/schedule/layers.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/cells.hpp"
#include "tickgraph/modules/choice.hpp"
#include "tickgraph/modules/sparse_linear.hpp"
#include "tickgraph/modules/take.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "transform/derivative/rules.hpp"

namespace tickgraph::detail {
namespace {

/// The one setting of this type in a module of one of these classes. Unlike `settings()`, it also
/// gives a user's function.
template <class Value, class... M, class T>
Value own_setting(const AnyModule<T>& module) {
  Value found;
  const auto look = [&](const auto* own) {
    if (own == nullptr) return;
    auto copy = *own;
    copy.settings([&]<class Other>(std::string_view /*name*/, const Other& value) {
      if constexpr (std::is_same_v<Other, Value>) found = value;
    });
  };
  (look(module.template as<M>()), ...);
  return found;
}

template <class T>
struct LayerRules : RuleTable<LayerRules<T>, T> {
  using Base = RuleTable<LayerRules, T>;
  using Base::apply, Base::module, Base::rule, Base::session, Base::t, Base::x, Base::y;
  using typename Base::Table;

  static const Table& table() {
    static const Table rules{{"Linear", &LayerRules::affine},
                             {"Conv1d", &LayerRules::affine},
                             {"Conv2d", &LayerRules::affine},
                             {"ConvTranspose1d", &LayerRules::affine},
                             {"ConvTranspose2d", &LayerRules::affine},
                             {"SparseLinear", &LayerRules::sparse},
                             {"Embedding", &LayerRules::embedding},
                             {"LayerNorm", &LayerRules::layer_norm},
                             {"BatchNorm", &LayerRules::batch_norm},
                             {"RNNCell", &LayerRules::rnn},
                             {"LSTMCell", &LayerRules::lstm},
                             {"GRUCell", &LayerRules::gru},
                             {"MultiHeadAttention", &LayerRules::attention}};
    return rules;
  }

  /// The tangent of the product, before the bias and the activation.
  Var<T> product_tangent() const {
    const AnyModule<T> product = module.with({{"activation", "identity"}, {"bias", false}});
    Var<T> by_input = t.varies(0) ? apply(product, {t.of(0)}) : Var<T>();
    const Var<T> dw = rule.tangent_of(rule.weight("weight"));
    if (!dw) return by_input;
    if (!module.template as<nn::Linear<T>>())
      return session.sum(by_input, apply(Unbound<T>(product), {x, dw}));
    return session.sum(by_input, nn::matmul(x, flag("transposed") ? nn::transpose(dw) : dw));
  }

  Var<T> bias_tangent() const {
    return flag("bias") ? rule.tangent_of(rule.weight("bias")) : Var<T>();
  }

  void affine() const {
    Var<T> dz = product_tangent();
    if (const Var<T> db = bias_tangent())
      dz = dz ? dz + db : session.stretched(db, session.lengths_of(y));
    session.note_like(dz, y);
    const Var<T> z = apply(module.with({{"activation", "identity"}}), {x});
    if (const Var<T> dy = Rules<T>::through(activation(), z, y, dz)) t.give(0, dy);
  }

  void sparse() const {
    const auto activations = own_setting<ActivationList, nn::SparseLinear<T>>(module);
    const std::size_t units = y.shape().back();
    std::vector<Size> runs;
    for (std::size_t unit = 0; unit < units; ++unit) {
      if (unit == 0 || !FusedActivation(activations.of(unit)).is(activations.of(unit - 1)))
        runs.emplace_back(0);
      runs.back() = runs.back() + 1;
    }
    if (runs.empty()) return;
    if (runs.size() == 1 && FusedActivation(activations.of(0)).is_identity()) return sparse_sums();
    Vars<T> parts = nn::split(apply(module.with({{"activation", "identity"}}), {x}), runs);
    for (std::size_t i = 0, unit = 0; i < runs.size(); unit += runs[i++])
      parts[i] = nn::activate(parts[i], activations.of(unit));
    t.same_as({nn::concatenate(parts)});
  }

  /// A relay passes on its parent, whatever the weights.
  void sparse_sums() const {
    const AnyModule<T> product = module.with({{"bias", false}});
    if (t.varies(0)) t.give(0, apply(product, {t.of(0)}));
    if (module.weights().empty()) return;
    std::vector<T> weighted(y.shape().back(), 1);
    for (const std::int64_t relay : read_integers(setting_of(module, "relays")))
      weighted[relay] = 0;
    const Var<T> is_weighted = session.graph.constant(weighted);
    if (const Var<T> dw = rule.tangent_of(rule.weight("weight")))
      t.give(0, nn::Where<T>()(is_weighted, apply(Unbound<T>(product), {x, dw}), 0));
    if (const Var<T> db = bias_tangent()) {
      std::vector<T> places(weighted.size());
      std::inclusive_scan(weighted.begin(), weighted.end(), places.begin(), std::plus<>(), T{-1});
      t.give(0, nn::Where<T>()(is_weighted, nn::Take<T>()(db, places), 0));
    }
  }

  void embedding() const { t.give(0, nn::Take<T>()(t.of(rule.weight("weight")), x)); }

  void layer_norm() const {
    std::vector<int> axes(x.shape().rank() - axis("first_axis"));
    std::iota(axes.begin(), axes.end(), -static_cast<int>(axes.size()));
    const Var<T> centered = x - nn::mean(x, axes, {.keep_dims = true});
    const Var<T> variance = nn::mean(nn::power(centered, 2), axes, {.keep_dims = true});
    t.same_as({normalized(centered, variance) * value("scale") + value("offset")});
  }

  // The mode may change later, so both cases are there, and a Var chooses.
  void batch_norm() const {
    const std::size_t channel = axis("axis");
    std::vector<int> axes(x.shape().rank());
    std::iota(axes.begin(), axes.end(), 0);
    std::erase(axes, static_cast<int>(channel));
    Shape along{any};
    while (channel + along.rank() < x.shape().rank()) along.push_back(1);
    const auto by_channel = [&](const char* name) {
      return along.rank() == 1 ? value(name) : nn::reshape(value(name), along);
    };
    Var<T> mean = by_channel("running_mean");
    Var<T> variance = by_channel("running_variance");
    if (rule.manner.by_rows) {
      variance = variance + t.again(InTraining<T>(mixing(module)), {})[0];
    } else {
      const Var<T> training = t.again(InTraining<T>(), {})[0];
      // With no other axis, each value is a batch of its own.
      const auto batch_mean = [&](const Var<T>& var) {
        return axes.empty() ? var : t.again(nn::Mean<T>(axes, {.keep_dims = true}), {var})[0];
      };
      const Var<T> own = batch_mean(x);
      const Var<T> spread = batch_mean(nn::power(x - own, 2));
      mean = nn::Where<T>()(training, own, mean);
      variance = nn::Where<T>()(training, spread, variance);
    }
    const Var<T> z = normalized(x - mean, variance) * by_channel("scale") + by_channel("offset");
    t.same_as({nn::activate(z, activation())});
  }

  void rnn() const {
    t.same_as({nn::activate(x + nn::matmul(t.input(1), value("recurrent_weight")), activation())});
  }

  void lstm() const {
    const Vars<T> gates = nn::split(x + nn::matmul(t.input(1), value("recurrent_weight")), 4);
    const Var<T> c =
        nn::sigmoid(gates[1]) * t.input(2) + nn::sigmoid(gates[0]) * nn::tanh(gates[2]);
    t.same_as({nn::sigmoid(gates[3]) * nn::tanh(c), c});
  }

  void gru() const {
    const Var<T> h = t.input(1);
    const Vars<T> z = nn::split(x, 3);
    const Vars<T> u = nn::split(value("recurrent_weight"), 3);
    const Var<T> reset = nn::sigmoid(z[0] + nn::matmul(h, u[0]));
    const Var<T> update = nn::sigmoid(z[1] + nn::matmul(h, u[1]));
    Var<T> inner = nn::matmul(flag("reset_after") ? h : reset * h, u[2]);
    if (flag("reset_after"))
      inner = reset * (flag("bias") ? inner + value("recurrent_bias") : inner);
    const Var<T> candidate = nn::tanh(z[2] + inner);
    t.same_as({candidate + update * (h - candidate)});
  }

  void attention() const {
    const std::size_t given = t.input_count() - (flag("mask") ? 1 : 0);
    const Var<T> key = t.input(std::min<std::size_t>(1, given - 1));
    const auto heads = static_cast<std::size_t>(read_integer(setting_of(module, "heads")));
    const std::size_t width = rule.weight("query_weight").shape()[1];
    const std::size_t rank = x.shape().rank();
    const auto mapped = [&](const Var<T>& input, const std::string& map) {
      const Var<T> product = nn::matmul(input, value(map + "_weight"));
      return flag("bias") ? product + value(map + "_bias") : product;
    };
    const auto swapped = [&](const Var<T>& var, std::size_t axis) {
      std::vector<int> order(rank + 1);
      std::iota(order.begin(), order.end(), 0);
      std::swap(order[axis], order[axis + 1]);
      return nn::transpose(var, order);
    };
    const auto leading = [&](const Var<T>& var) {
      return part(session.lengths_of(var), 0, rank - 1);
    };
    const auto by_heads = [&](const Var<T>& input, const char* map) {
      const Lengths<T> lengths = joined(leading(input), {{heads}, {width / heads}});
      return swapped(session.reshaped(mapped(input, map), lengths), rank - 2);
    };
    const Var<T> scores =
        nn::matmul(by_heads(x, "query"), swapped(by_heads(key, "key"), rank - 1)) *
        (1 / std::sqrt(static_cast<double>(width) / static_cast<double>(heads)));
    Var<T> shares = nn::softmax(scores);
    if (const Var<T> visible = visible_keys(key)) {
      shares = nn::softmax(nn::Where<T>()(visible, scores, std::numeric_limits<T>::lowest()));
      shares = nn::Where<T>()(visible, shares, 0);
    }
    const Var<T> mixed =
        swapped(nn::matmul(shares, by_heads(t.input(given - 1), "value")), rank - 2);
    t.same_as({mapped(session.reshaped(mixed, joined(leading(x), {{width}})), "output")});
  }

  /// It broadcasts against [..., heads, queries, keys], and is empty if all keys are visible.
  Var<T> visible_keys(const Var<T>& key) const {
    Var<T> visible;
    if (flag("causal")) {
      visible = nn::Compare<T>("less_equal")(nn::Positions<T>(-2)(key),
                                             nn::reshape(nn::Positions<T>(-2)(x), {any, 1}));
    }
    if (!flag("mask")) return visible;
    Lengths<T> lengths = session.lengths_of(rule.inputs.back());
    const std::size_t rank = x.shape().rank();
    while (lengths.size() <= rank) lengths = inserted(lengths, rank - 2, {1});
    const Var<T> mask = session.reshaped(nn::stop_gradient(rule.inputs.back()), lengths);
    return visible ? nn::Where<T>()(visible, mask, 0) : mask;
  }

  Var<T> normalized(const Var<T>& centered, const Var<T>& variance) const {
    return centered * nn::power(variance + read_real(setting_of(module, "epsilon")), -0.5);
  }

  nn::Activation activation() const {
    return own_setting<nn::Activation, nn::Linear<T>, nn::Conv1d<T>, nn::Conv2d<T>,
                       nn::ConvTranspose1d<T>, nn::ConvTranspose2d<T>, nn::BatchNorm<T>,
                       nn::RNNCell<T>>(module);
  }
  bool flag(std::string_view name) const { return read_bool(setting_of(module, name)); }
  std::size_t axis(std::string_view name) const {
    return x.shape().axis(read_integer(setting_of(module, name)));
  }
  Var<T> value(std::string_view name) const { return t.value(rule.weight(name)); }
};

}  // namespace

template <class T>
bool Rules<T>::of_layers(TangentRule<T>& rule) {
  return LayerRules<T>::run(rule);
}

template bool Rules<float>::of_layers(TangentRule<float>&);
template bool Rules<double>::of_layers(TangentRule<double>&);

}  // namespace tickgraph::detail
