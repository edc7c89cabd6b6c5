#pragma once

#include <array>
#include <string>

#include "tickgraph/core/module.hpp"

namespace tickgraph::nn {

struct MultiHeadAttentionOptions {
  std::string name = {};
  bool causal = false;  ///< The query at time i sees only the keys at times up to i.
  bool bias = true;
  Size head_size = any;  ///< With `any`, the query's features divided by the number of heads.
  Initializer weight_initializer = {};
  Initializer bias_initializer = "zeros";
  bool mask = false;  ///< The node takes a mask as a further, last input.
};

/// Scaled dot-product attention in several heads, between four affine maps.
///
///     attention(x)                    self-attention
///     attention(x, memory)            cross-attention: keys and values both come from `memory`
///     attention(query, key, value)
///
/// The inputs are [..., time, features], with the same leading axes. Key and value have one length
/// in time, and the first use fixes each input's features. The output has the query's shape.
///
/// With the option `mask`, each form takes a mask last, as in `attention(x, mask)`. It is
/// [..., keys] or [..., queries, keys], with the query's leading axes, and gets no gradient. A 0
/// hides a key, whose values must still be finite, and anything else shows it. `causal` hides more.
/// A query that sees no key has heads of zeros, so it gives the output bias.
///
///     q = query Wq + bq,  k = key Wk + bk,  v = value Wv + bv
///     head[h] = softmax(q[h] k[h]^T / sqrt(head_size)) v[h]
///     y = concatenate(head) Wo + bo
///
/// With width = heads head_size, head h has the columns from h head_size on of these weights:
///
///     query_weight   [query features, width]    query_bias   [width]
///     key_weight     [key features, width]      key_bias     [width]
///     value_weight   [value features, width]    value_bias   [width]
///     output_weight  [width, query features]    output_bias  [query features]
///
/// PyTorch's `in_proj_weight` is the first three weights, each transposed, one below another, and
/// `in_proj_bias` their biases in a row. Its `out_proj.weight` is `output_weight` transposed.
///
/// A node keeps `heads` values for every pair of a query and a key.
template <class T = float>
class MultiHeadAttention : public Module<MultiHeadAttention<T>, T> {
 public:
  static constexpr auto type = "MultiHeadAttention";
  static constexpr bool stores_gradients = true;

  MultiHeadAttention() : MultiHeadAttention(1) {}
  explicit MultiHeadAttention(Size heads, const MultiHeadAttentionOptions& options = {});

  const Parameter<T>& query_weight() const { return weights_[0]; }
  const Parameter<T>& key_weight() const { return weights_[1]; }
  const Parameter<T>& value_weight() const { return weights_[2]; }
  const Parameter<T>& output_weight() const { return weights_[3]; }

  /// Each throws if it has none.
  const Parameter<T>& query_bias() const { return bias(0); }
  const Parameter<T>& key_bias() const { return bias(1); }
  const Parameter<T>& value_bias() const { return bias(2); }
  const Parameter<T>& output_bias() const { return bias(3); }

  void parameters(auto&& visit) {
    visit("query_weight", weights_[0]);
    visit("key_weight", weights_[1]);
    visit("value_weight", weights_[2]);
    visit("output_weight", weights_[3]);
    if (!options_.bias) return;
    visit("query_bias", biases_[0]);
    visit("key_bias", biases_[1]);
    visit("value_bias", biases_[2]);
    visit("output_bias", biases_[3]);
  }
  void settings(auto&& visit) {
    visit("heads", heads_);
    visit("causal", options_.causal);
    visit("bias", options_.bias);
    visit("head_size", options_.head_size);
    visit("weight_initializer", options_.weight_initializer);
    visit("bias_initializer", options_.bias_initializer);
    visit("mask", options_.mask);
  }

  /// Only a fourth input is sure to be a mask. One in an earlier place gets a gradient of zeros.
  bool passes_gradient(std::size_t input) const { return input < 3; }

  /// A mask of [..., keys] has fewer axes than the query, and yet differs from row to row.
  bool row_wise(std::size_t rank) const { return rank >= 3 && !options_.mask; }
  void describe_rows(detail::RowUse& use) const;
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
  double operations(const Forward<T>& c) const;

 private:
  const Parameter<T>& bias(std::size_t map) const;

  /// The input that is the query (role 0), the key or the value.
  std::size_t input_for(std::size_t role, std::size_t input_count) const;

  Size heads_;
  MultiHeadAttentionOptions options_;
  std::array<Parameter<T>, 4> weights_;
  std::array<Parameter<T>, 4> biases_;
};

}  // namespace tickgraph::nn
