// Modules with weights, but for convolutions.

#include <algorithm>
#include <array>
#include <cmath>

#include "onnx/export/writer.hpp"

namespace tickgraph::formats::onnx {
namespace {

std::string plus_bias(Writer& w, const Use& use, const std::string& x, const std::string& key) {
  return use.has_weight(key) ? w.node("Add", {x, w.weight(use, key)}) : x;
}

std::string affine(Writer& w, const Use& use, const std::string& x, const std::string& prefix) {
  return plus_bias(w, use, w.node("MatMul", {x, w.weight(use, prefix + "weight")}),
                   prefix + "bias");
}

std::string linear_layer(Writer& w, const Use& use) {
  const std::string weight =
      w.transposed(w.weight(use, "weight"), use.flag("transposed") ? Order{1, 0} : Order());
  const std::string product = w.node("MatMul", {use.inputs[0], weight});
  return activated(w, plus_bias(w, use, product, "bias"), use.text("activation"));
}

/// From "relu;tanh;relu", with one for each unit.
std::string activated_units(Writer& w, const std::string& x, const std::string& activations) {
  Names names(1);
  for (const char letter : activations) {
    if (letter == ';') {
      names.emplace_back();
    } else {
      names.back() += letter;
    }
  }
  std::string y;
  for (const std::string& name : std::set(names.begin(), names.end())) {
    Tensor chosen{Type::boolean, {names.size()}};
    for (const std::string& own : names) chosen.append(Dim(own == name ? 1 : 0));
    const std::string result = activated(w, x, name);
    y = y.empty() ? result : w.node("Where", {w.constant(chosen), result, y});
  }
  return y;
}

/// Every unit gets as many parents as the one with the most. The spare ones read an added zero.
std::string sparse_layer(Writer& w, const Use& use) {
  const Integers counts = use.integers("counts");
  const Integers parents = use.integers("parents");
  const Integers relays = use.integers("relays");
  const std::int64_t most = counts.empty() ? 0 : std::ranges::max(counts);
  Tensor positions{Type::int64, {counts.size(), most}};
  Tensor weights{w.real, positions.shape};
  Tensor biases{w.real, {counts.size()}};
  std::size_t next_parent = 0;
  std::size_t next_weight = 0;
  std::size_t next_bias = 0;
  for (std::size_t unit = 0; unit < counts.size(); ++unit) {
    const bool relay = std::ranges::binary_search(relays, static_cast<std::int64_t>(unit));
    for (std::int64_t i = 0; i < most; ++i) {
      const bool spare = i >= counts[unit];
      positions.append(Dim(spare ? -1 : parents[next_parent++]));
      weights.append(spare || relay ? 1 : w.tensor(use, "weight").real(next_weight++));
    }
    biases.append(relay || !use.has_weight("bias") ? 0 : w.tensor(use, "bias").real(next_bias++));
  }
  Integers pads(2 * use.shapes[0].rank());
  pads.back() = 1;
  const std::string x = w.node("Pad", {use.inputs[0], w.list(pads)});
  const std::string read =
      w.node("Gather", {x, w.constant(positions)}, {integer_attribute("axis", -1)});
  const auto last = static_cast<std::int64_t>(use.shapes[0].rank());
  const std::string sums =
      w.node("ReduceSum", {w.node("Mul", {read, w.constant(weights)}), w.list({last})},
             {integer_attribute("keepdims", 0)});
  return activated_units(w, w.node("Add", {sums, w.constant(biases)}), use.text("activation"));
}

std::string batch_norm_layer(Writer& w, const Use& use) {
  const Shape& shape = use.shapes[0];
  const std::size_t channels = shape.axis(use.integer("axis"));
  const bool flat = shape.rank() == 1;
  const Order order = flat ? Order() : completed({channels == 0 ? 1U : 0U, channels}, shape.rank());
  Names inputs{flat ? w.reshaped(use.inputs[0], {1, -1}) : w.transposed(use.inputs[0], order)};
  for (const char* key : {"scale", "offset", "running_mean", "running_variance"})
    inputs.push_back(w.weight(use, key));
  const std::string y = w.node("BatchNormalization", inputs,
                               {real_attribute("epsilon", use.real("epsilon")),
                                real_attribute("momentum", use.real("momentum"))});
  return activated(w, flat ? w.reshaped(y, {-1}) : w.transposed(y, inverse(order)),
                   use.text("activation"));
}

/// Which of the scores, of [..., heads, queries, keys], count. Empty if all do.
std::string seen_keys(Writer& w, const Use& use, const std::string& scores) {
  std::string seen;
  if (use.flag("causal")) {
    const std::string square = w.node("Shape", {scores}, {integer_attribute("start", -2)});
    const std::string ones = w.node("Expand", {w.number(1), square});
    seen = w.cast(w.node("Trilu", {ones}, {integer_attribute("upper", 0)}), Type::boolean);
  }
  if (!use.flag("mask")) return seen;
  const bool by_query = use.shapes.back().rank() == use.shapes[0].rank();
  const std::string added = w.list(by_query ? Integers{-3} : Integers{-3, -2});
  const std::string shown = w.cast(w.node("Unsqueeze", {use.inputs.back(), added}), Type::boolean);
  return seen.empty() ? shown : w.node("And", {seen, shown});
}

std::string attention_layer(Writer& w, const Use& use) {
  const std::size_t time = use.shapes[0].rank() - 2;
  const std::int64_t heads = use.integer("heads");
  const auto width = static_cast<std::int64_t>(w.tensor(use, "query_weight").shape[1]);
  const std::int64_t size = width / heads;
  const auto ending = [&](const Order& last) {
    Order order = completed({}, time);
    for (const std::size_t axis : last) order.push_back(time + axis);
    return order;
  };
  const auto with_features = [&](const std::string& x, const Integers& features) {
    Integers shape(time + 1);
    shape.insert(shape.end(), features.begin(), features.end());
    return w.reshaped(x, shape);
  };
  const auto project = [&](std::size_t index, const char* prefix, const Order& last) {
    const std::string& x =
        use.inputs[std::min(index, use.inputs.size() - (use.flag("mask") ? 2 : 1))];
    return w.transposed(with_features(affine(w, use, x, prefix), {heads, size}), ending(last));
  };
  const std::string query = project(0, "query_", {1, 0, 2});
  std::string scores = w.node("MatMul", {query, project(1, "key_", {1, 2, 0})});
  scores = w.node("Mul", {scores, w.number(1 / std::sqrt(static_cast<double>(size)))});
  const std::string seen = seen_keys(w, use, scores);
  if (!seen.empty()) scores = w.node("Where", {seen, scores, w.number(-HUGE_VAL)});
  std::string shares = w.node("Softmax", {scores});
  // They are NaN for a query that sees no key.
  if (use.flag("mask")) shares = w.node("Where", {seen, shares, w.number(0)});
  const std::string mixed = w.node("MatMul", {shares, project(2, "value_", {1, 0, 2})});
  return affine(w, use, with_features(w.transposed(mixed, ending({1, 0, 2})), {width}), "output_");
}

Names gates_of(Writer& w, const std::string& x, std::int64_t count) {
  return w.nodes("Split", {x},
                 {integer_attribute("axis", -1), integer_attribute("num_outputs", count)},
                 static_cast<std::size_t>(count));
}

std::string gate_sums(Writer& w, const Use& use) {
  return w.node("Add", {use.inputs[0], affine(w, use, use.inputs[1], "recurrent_")});
}

Names lstm_cell(Writer& w, const Use& use) {
  const Names z = gates_of(w, gate_sums(w, use), 4);
  const auto gated = [&](const std::string& gate, const std::string& x) {
    return w.node("Mul", {w.node("Sigmoid", {gate}), x});
  };
  const std::string c =
      w.node("Add", {gated(z[1], use.inputs[2]), gated(z[0], w.node("Tanh", {z[2]}))});
  return {gated(z[3], w.node("Tanh", {c})), c};
}

std::string gru_cell(Writer& w, const Use& use) {
  const std::string& h = use.inputs[1];
  const Names z = gates_of(w, use.inputs[0], 3);
  const Names weights = gates_of(w, w.weight(use, "recurrent_weight"), 3);
  const auto gate = [&](std::size_t i) {
    return w.node("Sigmoid", {w.node("Add", {z[i], w.node("MatMul", {h, weights[i]})})});
  };
  const std::string reset = gate(0);
  const std::string memory =
      use.flag("reset_after")
          ? w.node("Mul",
                   {reset, plus_bias(w, use, w.node("MatMul", {h, weights[2]}), "recurrent_bias")})
          : w.node("MatMul", {w.node("Mul", {reset, h}), weights[2]});
  const std::string candidate = w.node("Tanh", {w.node("Add", {z[2], memory})});
  return w.node("Add", {candidate, w.node("Mul", {gate(1), w.node("Sub", {h, candidate})})});
}

std::string plain_cell(Writer& w, const Use& use) {
  return activated(w, gate_sums(w, use), use.text("activation"));
}

std::string embedding_layer(Writer& w, const Use& use) {
  return w.node("Gather", {w.weight(use, "weight"), w.cast(use.inputs[0], Type::int64)});
}

std::string layer_norm_layer(Writer& w, const Use& use) {
  return w.node("LayerNormalization",
                {use.inputs[0], w.weight(use, "scale"), w.weight(use, "offset")},
                {integer_attribute("axis", use.integer("first_axis")),
                 real_attribute("epsilon", use.real("epsilon"))});
}

constexpr auto rules_for_layers = std::to_array<Rule>({
    {"BatchNorm", one<batch_norm_layer>},
    {"Embedding", one<embedding_layer>},
    {"GRUCell", one<gru_cell>},
    {"LSTMCell", lstm_cell},
    {"LayerNorm", one<layer_norm_layer>},
    {"Linear", one<linear_layer>},
    {"MultiHeadAttention", one<attention_layer>},
    {"RNNCell", one<plain_cell>},
    {"SparseLinear", one<sparse_layer>},
});

}  // namespace

std::span<const Rule> layer_rules() { return rules_for_layers; }

}  // namespace tickgraph::formats::onnx
