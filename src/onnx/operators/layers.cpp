// Products, normalizations, softmax and attention.

#include <algorithm>
#include <array>
#include <cmath>

#include "onnx/call.hpp"

namespace tickgraph::formats::onnx {
namespace {

using enum Operation;

Order axes_from(std::size_t first, std::size_t rank) {
  Order axes;
  for (std::size_t axis = first; axis < rank; ++axis) axes.push_back(axis);
  return axes;
}

/// Nothing unless a Linear can hold `weight`: an initializer, a constant, or one that is scaled, as
/// weight normalization does. A part of an initializer must stay a part of it.
std::optional<Value> linear(Builder& builder, const Value& x, const Value& weight) {
  const std::string& source = builder.step_of(weight).type;
  const bool is_made = weight.known && !x.known &&
                       (!weight.learned || source == "Mul" || source == "Div") &&
                       holds_weights(*weight.known);
  if (weight.rank() != 2 || !(builder.is_parameter(weight) || is_made)) return {};
  const Dims dims = weight.dims();
  auto id = builder.try_weight(weight, {0, 1}, shape_of(dims));
  const bool transposed = !id;
  if (!id) id = builder.try_weight(weight, {1, 0}, shape_of({dims[1], dims[0]}));
  if (!id) return {};
  Value y = builder.apply(builder.arranged(x, {x.rank() - 1}), "Linear",
                          {{"units", dims[1].value()}, {"transposed", transposed}, {"bias", false}},
                          {{"weight", *id}});
  y.axes.back()[0].size = dims[1];
  return y;
}

Value matrix_product(Builder& builder, const Value& a, const Value& b) {
  if (a.rank() == 0 || b.rank() == 0) throw Error("each input must have at least one axis");
  const Dim depth = b.dim(b.rank() == 1 ? 0 : b.rank() - 2);
  if (depth.fixed() && a.dims().back().fixed() && depth != a.dims().back()) {
    throw Error("shapes ", a.dims(), " and ", b.dims(), " cannot be multiplied");
  }
  if (const std::optional<Value> y = linear(builder, a, b)) return *y;
  const Port right = builder.dense(b).port;
  if (b.rank() == 2) {
    Value y = builder.arranged(a, {a.rank() - 1});
    y = y.at(builder.add({"MatMul", {}, {y.port, right}}));
    y.axes.back()[0].size = b.dim(1);
    return y;
  }
  const auto stack_of = [](Dims dims) {
    dims.resize(std::max<std::size_t>(dims.size(), 2) - 2);
    return dims;
  };
  Dims dims = builder.broadcast_dims(stack_of(a.dims()), stack_of(b.dims()));
  if (a.rank() > 1) dims.push_back(a.dim(a.rank() - 2));
  if (b.rank() > 1) dims.push_back(b.dims().back());
  return Value::plain(a.type, builder.add({"MatMul", {}, {builder.dense(a).port, right}}), dims);
}

Value matmul(Call& c) { return layer_product(c.builder, c.real(0), c.real(1)); }

Value gemm(Call& c) {
  const auto operand = [&](std::size_t index, const char* flag) {
    const Value& x = c.real(index);
    if (x.rank() != 2 && (index == 1 || c.opset < 29)) {
      throw Error("input ", index, " must have two axes, got shape ", x.dims());
    }
    if (!c.flag(flag) || x.rank() < 2) return x;
    Order order = completed({}, x.rank());
    std::swap(order[x.rank() - 2], order.back());
    return c.builder.transposed(x, order);
  };
  const Value a = operand(0, "transA");
  const Value product = layer_product(c.builder, a, operand(1, "transB"));
  Value y = c.builder.combine(mul, product, c.number("alpha", 1));
  if (!c.has(2) || c.number("beta", 1) == 0) return y;
  const Value bias = c.builder.as_bias(c.real(2), product);
  return c.builder.combine(add, y, c.builder.combine(mul, bias, c.number("beta", 1)));
}

Value along_axis(Builder& builder, const Value& x, std::size_t axis, const char* type) {
  return builder.apply(builder.arranged(x, {axis}), type);
}

/// Softmax and LogSoftmax have the names of their modules.
Value softmax(Call& c) {
  const char* type = c.node.type.c_str();
  const Value& x = c.real(0);
  const std::size_t axis = x.axis(c.integer("axis", c.opset < 13 ? 1 : -1));
  if (c.opset >= 13) return along_axis(c.builder, x, axis, type);
  // Until then, it ran over all axes from that one on.
  Dims dims = x.dims();
  dims[axis] = product(dims, axis);
  dims.resize(axis + 1);
  return c.builder.reshaped(along_axis(c.builder, c.builder.reshaped(x, dims), axis, type),
                            x.dims());
}

/// It is the identity outside training, here as in the file.
Value dropout(Call& c) {
  if (c.has(2) && c.number(2) != 0) throw Error("training_mode must be false");
  const double rate = c.has(1) ? c.number(1) : c.number("ratio", 0.5);
  return c.builder.apply(c.real(0), "Dropout", {{"rate", rate}});
}

Value batch_norm(Call& c) {
  // Before there was an attribute, the outputs said so, whether or not anything reads them.
  if (c.opset < 14 && c.node.outputs.size() > 1) {
    throw Error("it must have one output, got ", c.node.outputs.size(), ", which means training");
  }
  const Value x = c.builder.whole_axis(c.real(0), c.real(0).axis(1));
  const Shape channels{c.known(1).size()};
  const auto weight = [&](std::size_t index) {
    return c.builder.weight(c.real(index), completed({}, c.input(index).rank()), channels);
  };
  // Equal initializers are often shared, but a statistic can be neither a parameter nor the other.
  const auto statistic = [&](std::size_t index) {
    const std::string key = join("statistic", index, ' ', key_of(c.input(index)), ' ', weight(1));
    return c.builder.derived_weight(key, false, [&] { return c.known(index); });
  };
  return c.builder.apply(x, "BatchNorm",
                         {{"axis", x.stored_axis(1)},
                          {"momentum", c.number("momentum", 0.9)},
                          {"epsilon", c.number("epsilon", 1e-5)}},
                         {{"scale", weight(1)},
                          {"offset", weight(2)},
                          {"running_mean", statistic(3)},
                          {"running_variance", statistic(4)}});
}

/// x divided by its root mean square over these axes.
Value unit_power(Call& c, const Value& x, const Order& axes) {
  Builder& b = c.builder;
  const Value power = reduced(b, b.combine(mul, x, x), "Mean", axes, true);
  return b.combine(div, x, b.apply(b.combine(add, power, c.number("epsilon", 1e-5)), "Sqrt"));
}

Value standardized(Call& c, const Value& x, const Order& axes) {
  return unit_power(c, c.builder.combine(sub, x, reduced(c.builder, x, "Mean", axes, true)), axes);
}

Value rms_norm(Call& c) {
  const Value& x = c.real(0);
  return c.builder.combine(
      mul, unit_power(c, x, axes_from(x.axis(c.integer("axis", -1)), x.rank())), c.weight(1));
}

/// Over any axes, in their order, with the node's scale and offset if it has them.
Value normalized(Call& c, const Order& axes) {
  Builder& b = c.builder;
  const Value& x = c.real(0);
  const Dims sample = picked(x.dims(), axes);
  Dims spread(x.rank());
  for (const std::size_t axis : axes) spread[axis] = x.dim(axis);
  const auto weight = [&](std::size_t index) -> std::optional<std::size_t> {
    const Value w =
        c.has(index) ? c.real(index) : b.expanded(b.number(index == 1 ? 1 : 0, x.type), spread);
    Dims dims = w.dims();
    dims.insert(dims.begin(), x.rank() - std::min(x.rank(), w.rank()), 1);
    if (!w.known || dims != spread || w.known->size() == 0) return {};
    return b.try_weight(w, completed({}, w.rank()), shape_of(sample));
  };
  const auto scale = axes.empty() ? std::nullopt : weight(1);
  if (const auto offset = scale ? weight(2) : std::nullopt) {
    return b.apply(b.arranged(x, axes), "LayerNorm",
                   {{"epsilon", c.number("epsilon", 1e-5)}, {"first_axis", -std::ssize(axes)}},
                   {{"scale", *scale}, {"offset", *offset}});
  }
  Value y = standardized(c, x, axes);
  if (c.has(1)) y = b.combine(mul, y, c.weight(1));
  return c.has(2) ? b.combine(add, y, c.weight(2)) : y;
}

Value layer_norm(Call& c) {
  return normalized(c, axes_from(c.real(0).axis(c.integer("axis", -1)), c.real(0).rank()));
}

/// What a formula was replaced by.
Value standardize(Call& c) {
  Order axes = positions_of(c.integers("axes", {}), c.real(0).rank());
  std::ranges::sort(axes);
  return normalized(c, axes);
}

/// A vector of zeros stays so.
Value unit_length(Call& c) {
  Builder& b = c.builder;
  const Value& x = c.real(0);
  const bool squares = c.integer("p", 2) == 2;
  const Value sum = reduced(b, b.apply(x, squares ? "Square" : "Abs"), "Sum",
                            {x.axis(c.integer("axis", -1))}, true);
  const Value divisor = b.where(b.combine(equal, sum, 0), b.number(1, x.type), sum);
  return b.combine(div, x, squares ? b.apply(divisor, "Sqrt") : divisor);
}

Value local_response_norm(Call& c) {
  Builder& b = c.builder;
  const Value& x = c.real(0);
  const std::int64_t size = c.integer("size");
  const std::int64_t channels = x.dim(x.axis(1)).value();
  if (size < 1 || size > 256) throw Error("size must be from 1 to 256, got ", size);
  const Value squares =
      padded(b, b.apply(x, "Square"), 1, {(size - 1) / 2, size / 2}, "constant", 0);
  Value sum = b.sliced(squares, 1, 0, channels);
  for (std::int64_t i = 1; i < size; ++i)
    sum = b.combine(add, sum, b.sliced(squares, 1, i, i + channels));
  sum = b.combine(mul, sum, c.number("alpha", 1e-4) / static_cast<double>(size));
  const Value base = b.combine(add, sum, c.number("bias", 1));
  return b.combine(mul, x, b.apply(base, "Power", {{"exponent", -c.number("beta", 0.75)}}));
}

Value scaled_channels(Call& c, const Value& x) {
  Dims dims(x.rank() - 1);
  dims[0] = x.dim(1);
  const Value scaled = c.builder.combine(mul, x, c.builder.reshaped(c.weight(1), dims));
  return c.builder.combine(add, scaled, c.builder.reshaped(c.weight(2), dims));
}

Value instance_norm(Call& c) {
  return scaled_channels(
      c, standardized(c, c.real(0), axes_from(c.real(0).axis(2), c.real(0).rank())));
}

Value group_norm(Call& c) {
  if (c.opset < 21) throw Error("it is supported from opset 21 on");
  const Value& x = c.real(0);
  const std::int64_t groups = c.integer("num_groups");
  const std::optional<Dim> share = quotient(x.dim(x.axis(1)), groups);
  if (!share) throw Error("the channels must be a multiple of ", groups, ", got shape ", x.dims());
  Dims dims = x.dims();
  dims[1] = *share;
  dims.insert(dims.begin() + 1, groups);
  return scaled_channels(
      c, c.builder.reshaped(standardized(c, c.builder.reshaped(x, dims), axes_from(2, dims.size())),
                            x.dims()));
}

/// [batch, heads, time, size], also from [batch, time, heads size].
Value heads_of(Call& c, std::size_t index, const char* count) {
  const Value& x = c.real(index);
  if (x.rank() == 4) return x;
  const std::int64_t heads = c.integer(count);
  const std::optional<Dim> size = x.rank() == 3 ? quotient(x.dim(2), heads) : std::nullopt;
  if (!size) throw Error("shape ", x.dims(), " does not hold ", heads, " heads");
  return c.builder.transposed(c.builder.reshaped(x, {x.dim(0), x.dim(1), heads, *size}),
                              {0, 2, 1, 3});
}

/// Each head of a key or a value serves a group of the query's.
Value shared_heads(Builder& b, const Value& x, Dim heads) {
  if (x.dim(1) == heads) return x;
  const std::optional<Dim> group = quotient(heads, x.dim(1));
  if (!group) throw Error("the query's heads must be a multiple of those of shape ", x.dims());
  return b.reshaped(b.expanded(b.unsqueezed(x, {2}), {*group, 1, 1}),
                    {x.dim(0), heads, x.dim(2), x.dim(3)});
}

Value attention(Call& c) {
  Builder& b = c.builder;
  const Value query = heads_of(c, 0, "q_num_heads");
  const Value key = shared_heads(b, heads_of(c, 1, "kv_num_heads"), query.dim(1));
  const Value value = shared_heads(b, heads_of(c, 2, "kv_num_heads"), query.dim(1));
  const double scale = c.number("scale", 1 / std::sqrt(static_cast<double>(query.dim(3).value())));
  Value scores = matrix_product(b, b.combine(mul, query, scale), b.transposed(key, {0, 1, 3, 2}));
  const Value never = b.number(-HUGE_VAL, scores.type);
  if (c.flag("is_causal")) {
    const Value seen = b.combine(less_equal, b.positions(key.dim(2)),
                                 b.unsqueezed(b.positions(query.dim(2)), {1}));
    scores = b.where(seen, scores, never);
  }
  if (c.has(3)) {
    const Value& mask = c.input(3);
    if (mask.dim(mask.axis(-1)) != key.dim(2)) throw Error("the mask must be as long as the keys");
    scores =
        mask.type == Type::boolean ? b.where(mask, scores, never) : b.combine(add, scores, mask);
  }
  if (scores.rank() != 4) throw Error("the mask may have four axes, got shape ", c.input(3).dims());
  Value shares;
  if (c.has(3)) {  // A query that may see no key gives zeros.
    const Value blind = b.combine(equal, reduced(b, scores, "Max", {3}, true), never);
    const Value zero = b.number(0, scores.type);
    shares = b.where(blind, zero, along_axis(b, b.where(blind, zero, scores), 3, "Softmax"));
  } else {
    shares = along_axis(b, scores, 3, "Softmax");
  }
  Value y = matrix_product(b, shares, value);
  if (c.input(0).rank() == 4) return y;
  return b.reshaped(b.transposed(y, {0, 2, 1, 3}), {y.dim(0), y.dim(2), y.dim(1) * y.dim(3)});
}

constexpr auto layers = std::to_array<Operator>({
    {"Attention", attention, 4,
     "is_causal q_num_heads kv_num_heads scale softcap=0 qk_matmul_output_mode=0"},
    {"BatchNormalization", batch_norm, 5, "epsilon momentum spatial=1 training_mode=0"},
    {"Dropout", dropout, 3, "ratio seed"},  // Only training, which is refused, draws from the seed.
    {"Einsum", einsum, any, "equation"},
    {"Gemm", gemm, 3, "alpha beta transA transB"},
    {"GroupNormalization", group_norm, 3, "epsilon num_groups stash_type=1"},
    {"InstanceNormalization", instance_norm, 3, "epsilon"},
    {"LayerNormalization", layer_norm, 3, "axis epsilon stash_type=1"},
    {"LogSoftmax", softmax, 1, "axis"},
    {"LpNormalization", unit_length, 1, "axis p=1|2"},
    {"LRN", local_response_norm, 1, "alpha beta bias size"},
    {"MatMul", matmul, 2},
    {"RMSNormalization", rms_norm, 2, "axis epsilon stash_type=1"},
    {"Softmax", softmax, 1, "axis"},
    {"tickgraph.Standardize", standardize, 3, "axes epsilon"},
});

}  // namespace

Value layer_product(Builder& builder, const Value& a, const Value& b) {
  Value y = matrix_product(builder, a, builder.learned(b));
  y.lacks_bias = (b.known || builder.step_of(b).type == "parameter") &&
                 (b.rank() == 1 || b.dims().back() == 1);
  return y;
}

std::span<const Operator> layer_operators() { return layers; }

}  // namespace tickgraph::formats::onnx
