// Operators that work element by element, and reductions.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "kernels/function.hpp"
#include "onnx/call.hpp"

namespace tickgraph::formats::onnx {
namespace {

using enum Operation;

template <Operation Kind>
Value binary(Call& c) {
  return c.builder.combine(Kind, c.input(0), c.input(1));
}

template <Operation Kind>
Value swapped(Call& c) {
  return c.builder.combine(Kind, c.input(1), c.input(0));
}

template <Operation Kind, int Number>
Value with_number(Call& c) {
  return c.builder.combine(Kind, c.input(0), Number);
}

Value is_nan(Call& c) { return c.builder.combine(not_equal, c.real(0), c.real(0)); }
Value choose(Call& c) { return c.builder.where(c.input(0), c.input(1), c.input(2)); }
Value logical_or(Call& c) { return c.builder.where(c.input(0), c.input(0), c.input(1)); }

Value reciprocal(Call& c) {
  return c.builder.combine(div, c.builder.number(1, c.real(0).type), c.real(0));
}

Value total(Call& c) {
  Value sum = c.input(0);
  for (std::size_t i = 1; i < c.inputs.size(); ++i) sum = c.builder.combine(add, sum, c.input(i));
  return sum;
}

Value average(Call& c) {
  return c.builder.combine(div, total(c), static_cast<double>(c.inputs.size()));
}

Value clamped(Builder& builder, const Value& x, double low, double high) {
  return builder.apply(x, "Clamp", {{"low", std::min(low, high)}, {"high", high}});
}

/// Whether it is one number, which can be a module's setting beside `x`.
bool is_bound(const Value& bound, const Value& x) {
  return !x.known && bound.known && !bound.learned && bound.known->size() == 1 &&
         bound.rank() <= x.rank() && free_size_in(bound) == 1 && !std::isnan(bound.known->real(0));
}

/// The larger or the smaller, or NaN if there is one.
Value extreme(Builder& builder, const Value& a, const Value& b, bool larger) {
  if (is_bound(a, b)) return extreme(builder, b, a, larger);
  if (!is_bound(b, a)) return builder.combine(larger ? max : min, a, b);
  const double bound = b.known->real(0);
  return larger ? clamped(builder, a, bound, HUGE_VAL) : clamped(builder, a, -HUGE_VAL, bound);
}

template <bool Larger>
Value extremes(Call& c) {
  Value best = c.input(0);
  for (std::size_t i = 1; i < c.inputs.size(); ++i)
    best = extreme(c.builder, best, c.input(i), Larger);
  return best;
}

Value clip(Call& c) {
  Value x = c.input(0);
  if (c.opset < 11) {
    constexpr double most = std::numeric_limits<float>::max();
    return clamped(c.builder, c.real(0), c.number("min", -most), c.number("max", most));
  }
  if (c.has(1) && c.has(2) && is_bound(c.input(1), x) && is_bound(c.input(2), x)) {
    return clamped(c.builder, x, c.input(1).known->real(0), c.input(2).known->real(0));
  }
  if (c.has(1)) x = extreme(c.builder, x, c.input(1), true);
  return c.has(2) ? extreme(c.builder, x, c.input(2), false) : x;
}

/// A module of this `type`, whose `function` constants go through at import.
Value mapped(Call& c, const std::function<double(double)>& function, const char* type,
             const Settings& settings = {}) {
  const Value& x = c.input(0);
  const auto fold = [&] {
    Tensor result = Tensor::reserved(x.type, c.known(0).shape, c.builder.budget);
    for (std::size_t i = 0; i < x.known->size(); ++i) {
      const double value = function(x.known->real(i));
      if (!is_real(x.type) && std::abs(value) >= 0x1p53) throw Error("a whole number is too large");
      result.append(value);
    }
    return result;
  };
  const bool keeps_wholes = c.node.type == "Abs" || c.node.type == "Sign";
  return c.builder.either({x}, fold, [&] {
    return c.builder.apply(keeps_wholes ? c.builder.measured(x) : c.real(0), type, settings);
  });
}

Value power(Call& c) {
  if (!c.is_number(1) || c.input(1).rank() > c.input(0).rank() || free_size_in(c.input(1)) != 1) {
    return c.builder.combine("Pow", c.real(0), c.input(1));
  }
  const double exponent = c.number(1);
  const Value& x = c.input(0);
  // Products keep whole numbers exact.
  if (!is_real(x.type) && exponent >= 1 && exponent <= 64 && exponent == std::floor(exponent)) {
    Value y = x;
    for (int i = 1; i < exponent; ++i) y = c.builder.combine(mul, y, x);
    return y;
  }
  return mapped(c, [=](double base) { return std::pow(base, exponent); }, "Power",
                {{"exponent", exponent}});
}

/// With `floors` the result has the divisor's sign, and otherwise the dividend's.
Dim whole_remainder(Sizes& sizes, Dim a, std::int64_t divisor, bool floors) {
  if (divisor == 0) throw Error("it divides a whole number by zero");
  if (!a.fixed() && divisor > 0 && (floors || sizes.at_most(0, a)))
    return sizes.remainder(a, divisor);
  const std::int64_t rest = divisor == -1 ? 0 : a.value() % divisor;
  return floors && rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest;
}

Value modulo(Call& c) {
  Builder& b = c.builder;
  const Value& x = c.input(0);
  const Value& y = c.input(1);
  if (x.type != y.type) throw Error("its inputs must have one type, got ", x.type, " and ", y.type);
  const bool floors = !c.flag("fmod");
  const auto lower = [&] {
    Value rest = b.combine("Fmod", x, y);
    if (!floors) return rest;
    const Value turns = b.where(b.combine(less, y, 0), b.combine(less, b.number(0, x.type), rest),
                                b.combine(less, rest, 0));
    return b.where(turns, b.combine("Add", rest, y), rest);
  };
  if (is_real(x.type)) return lower();
  const auto fold = [&] {
    const Shape shape = tickgraph::broadcast(x.known->shape, y.known->shape);
    const Tensor dividends = expanded(*x.known, shape, b.budget);
    const Tensor divisors = expanded(*y.known, shape, b.budget);
    Tensor result = Tensor::reserved(x.type, shape, b.budget);
    for (std::size_t i = 0; i < dividends.size(); ++i)
      result.append(
          whole_remainder(b.sizes, dividends.whole(i), divisors.whole(i).value(), floors));
    return result;
  };
  return b.either({x, y}, fold, lower);
}

Value applied(Call& c, const char* type, const Settings& settings = {}) {
  return c.builder.apply(c.real(0), type, settings);
}

/// An operator that is a row of the table of functions.
Value tabled(Call& c) {
  const kernels::Facts& row =
      *std::ranges::find(kernels::functions, c.node.type, &kernels::Facts::onnx);
  if (row.type.empty()) return applied(c, "Activate", {{"activation", std::string(row.name)}});
  const std::string type(row.type);
  if (row.exact == nullptr) return applied(c, type.c_str());
  const auto exact = [&](double x) { return static_cast<double>(row.exact(x)); };
  return mapped(c, exact, type.c_str());
}

/// The module takes halves away from zero, and ONNX to the even side.
Value round_to_even(Call& c) {
  Builder& b = c.builder;
  const Value away = applied(c, "Round");
  const Value is_half = b.combine(equal, b.apply(b.combine(sub, away, c.real(0)), "Abs"), 0.5);
  return b.where(is_half, b.combine(mul, b.apply(b.combine(mul, c.real(0), 0.5), "Round"), 2),
                 away);
}

Value is_infinite(Call& c) {
  const bool above = c.flag("detect_positive", true);
  const bool below = c.flag("detect_negative", true);
  const double wanted = above ? HUGE_VAL : below ? -HUGE_VAL : std::nan("");
  return c.builder.combine(equal, above && below ? applied(c, "Abs") : c.real(0), wanted);
}

Value thresholded_relu(Call& c) {
  Builder& b = c.builder;
  const Value& x = c.real(0);
  return b.where(b.combine(less, b.number(c.number("alpha", 1), x.type), x), x,
                 b.number(0, x.type));
}

/// What a formula was replaced by.
Value activation(Call& c) {
  const std::string name = c.text("name", "silu");
  if (name == "gelu" || name == "silu") return applied(c, name == "gelu" ? "GELU" : "SiLU");
  return applied(c, "Activate", {{"activation", name}});
}

Value gelu(Call& c) {
  if (c.text("approximate", "none") == "none") return applied(c, "GELU");
  return applied(c, "Activate", {{"activation", "gelu_tanh"}});
}

Value swish(Call& c) {
  const double alpha = c.number("alpha", 1);
  if (alpha == 1) return applied(c, "SiLU");
  const Value gate = c.builder.apply(c.builder.combine(mul, c.real(0), alpha), "Sigmoid");
  return c.builder.combine(mul, c.real(0), gate);
}

Value hard_sigmoid(Call& c) {
  const Value scaled = c.builder.combine(mul, c.real(0), c.number("alpha", 0.2));
  return clamped(c.builder, c.builder.combine(add, scaled, c.number("beta", 0.5)), 0, 1);
}

Value mish(Call& c) {
  return c.builder.combine(mul, c.real(0), c.builder.apply(applied(c, "Softplus"), "Tanh"));
}

Value softsign(Call& c) {
  return c.builder.combine(div, c.real(0), c.builder.combine(add, applied(c, "Abs"), 1));
}

Value selu(Call& c) {
  const Value elu = applied(c, "ELU", {{"alpha", c.number("alpha", 1.6732632423543772)}});
  return c.builder.combine(mul, elu, c.number("gamma", 1.0507009873554805));
}

Value celu(Call& c) {
  const double alpha = c.number("alpha", 1);
  if (!(alpha > 0)) throw Error("alpha must be positive, got ", alpha);
  const Value elu = c.builder.apply(c.builder.combine(div, c.real(0), alpha), "ELU");
  return c.builder.combine(mul, elu, alpha);
}

Value parametric_relu(Call& c) {
  const Value slope = c.weight(1);
  const Value below = c.builder.combine(mul, clamped(c.builder, c.real(0), -HUGE_VAL, 0), slope);
  return c.builder.combine(add, applied(c, "ReLU"), below);
}

Order axes_to_reduce(const Call& c, std::size_t rank) {
  const Order axes = positions_of(c.list("axes", 1).value_or(Integers()), rank);
  return axes.empty() && !c.flag("noop_with_empty_axes") ? completed({}, rank) : axes;
}

Value reduce(Call& c, const Value& x, const char* type) {
  const Order axes = axes_to_reduce(c, x.rank());
  const bool may_wrap = !is_wide(x.type) && type == std::string_view("Sum");
  if (may_wrap) c.real(0);
  return reduced(c.builder, c.builder.measured(x), type, axes, c.flag("keepdims", true));
}

Value sum_of_squares(Call& c) {
  return reduce(c, c.builder.combine(mul, c.real(0), c.real(0)), "Sum");
}

/// Where the norm is zero, so is its gradient. That of the root alone is infinite there.
Value euclidean_norm(Call& c) {
  Builder& b = c.builder;
  const Value squares = sum_of_squares(c);
  const Value is_zero = b.combine(equal, squares, 0);
  const Value root = b.apply(b.where(is_zero, b.number(1, squares.type), squares), "Sqrt");
  return b.where(is_zero, b.number(0, squares.type), root);
}

Value log_sum_exp(Call& c) {
  Builder& b = c.builder;
  const Value& x = c.real(0);
  const Order axes = axes_to_reduce(c, x.rank());
  constexpr double most = std::numeric_limits<float>::max();
  const Value shift =
      b.apply(clamped(b, reduced(b, x, "Max", axes, true), -most, most), "StopGradient");
  const Value sum = reduced(b, b.apply(b.combine(sub, x, shift), "Exp"), "Sum", axes, true);
  const Value y = b.combine(add, b.apply(sum, "Log"), shift);
  return c.flag("keepdims", true) ? y : b.squeezed(y, axes);
}

/// For the number of elements of a shape.
Value reduce_product(Call& c) {
  if (c.known(0).shape.rank() != 1 || is_real(c.input(0).type)) {
    throw Error("it is supported only for a list of sizes");
  }
  if (axes_to_reduce(c, 1).empty()) return c.input(0);
  Tensor result{c.input(0).type, c.flag("keepdims", true) ? Shape{1} : Shape()};
  result.append(product(c.known(0).wholes()));
  return c.builder.constant(result);
}

constexpr std::string_view reducing = "axes keepdims noop_with_empty_axes";

// clang-format off
constexpr auto arithmetic = std::to_array<Operator>({
    {"Add", binary<add>, 2},
    {"Sub", binary<sub>, 2},
    {"Mul", binary<mul>, 2},
    {"Div", binary<div>, 2},
    {"Neg", with_number<mul, -1>, 1},
    {"Reciprocal", reciprocal, 1},
    {"Pow", power, 2},
    {"Mod", modulo, 2, "fmod"},
    {"Round", round_to_even, 1},
    {"Erfc", [](Call& c) { return applied(c, "Erfc"); }, 1},  // Only tf2onnx writes it.
    {"Sum", total, any},
    {"Mean", average, any},
    {"Max", extremes<true>, any},
    {"Min", extremes<false>, any},
    {"Clip", clip, 3, "max min"},

    {"Equal", binary<equal>, 2},
    {"Less", binary<less>, 2},
    {"LessOrEqual", binary<less_equal>, 2},
    {"Greater", swapped<less>, 2},
    {"GreaterOrEqual", swapped<less_equal>, 2},
    {"IsInf", is_infinite, 1, "detect_negative detect_positive"},
    {"IsNaN", is_nan, 1},
    {"Not", with_number<equal, 0>, 1},
    {"And", binary<mul>, 2},
    {"Or", logical_or, 2},
    {"Xor", binary<not_equal>, 2},
    {"Where", choose, 3},

    {"Elu", [](Call& c) { return applied(c, "ELU", {{"alpha", c.number("alpha", 1)}}); }, 1, "alpha"},
    {"LeakyRelu", [](Call& c) { return applied(c, "LeakyReLU", {{"slope", c.number("alpha", 0.01)}}); },
     1, "alpha"},
    {"Celu", celu, 1, "alpha"},
    {"Gelu", gelu, 1, "approximate=none|tanh"},
    {"HardSigmoid", hard_sigmoid, 1, "alpha beta"},
    {"Mish", mish, 1},
    {"PRelu", parametric_relu, 2},
    {"Selu", selu, 1, "alpha gamma"},
    {"Softsign", softsign, 1},
    {"Swish", swish, 1, "alpha"},
    {"ThresholdedRelu", thresholded_relu, 1, "alpha"},
    {"tickgraph.Activate", activation, 1, "name=gelu|gelu_tanh|hard_swish|silu"},

    {"ReduceSum", [](Call& c) { return reduce(c, c.input(0), "Sum"); }, 2, reducing},
    {"ReduceMean", [](Call& c) { return reduce(c, c.real(0), "Mean"); }, 2, reducing},
    {"ReduceMax", [](Call& c) { return reduce(c, c.input(0), "Max"); }, 2, reducing},
    {"ReduceMin", [](Call& c) { return reduce(c, c.input(0), "Min"); }, 2, reducing},
    {"ReduceL1", [](Call& c) { return reduce(c, applied(c, "Abs"), "Sum"); }, 2, reducing},
    {"ReduceL2", euclidean_norm, 2, reducing},
    {"ReduceLogSum", [](Call& c) { return c.builder.apply(reduce(c, c.real(0), "Sum"), "Log"); }, 2, reducing},
    {"ReduceLogSumExp", log_sum_exp, 2, reducing},
    {"ReduceSumSquare", sum_of_squares, 2, reducing},
    {"ReduceProd", reduce_product, 2, reducing},
});
// clang-format on

}  // namespace

Value reduced(Builder& builder, Value value, const char* type, const Order& axes, bool keep) {
  for (const std::size_t axis : axes) {
    if (!std::ranges::all_of(value.axes[axis], &Part::stored))
      value = builder.arranged(value, {axis});
  }
  Integers positions;
  for (const std::size_t axis : axes) {
    for (Part& part : value.axes[axis]) {
      positions.push_back(static_cast<std::int64_t>(part.position));
      part.size = 1;
    }
    if (!keep || value.axes[axis].size() > 1) value.axes[axis].clear();
  }
  if (!positions.empty()) {
    Settings settings{{"axes", positions}, {"keep_dims", keep}};
    // For whole numbers, the extreme of nothing is the type's limit, which no `T` stands for.
    const std::string_view name = type;
    if (name == "Max" || name == "Min") settings.emplace_back("allow_empty", is_real(value.type));
    value = builder.apply(value, type, settings);
  }
  if (keep || axes.empty()) return value;
  for (Axis& axis : value.axes) {
    for (Part& part : axis) {
      const auto is_before = [&](std::size_t gone) {
        return part.stored() && gone < part.position;
      };
      part.position -= static_cast<std::size_t>(std::ranges::count_if(positions, is_before));
    }
  }
  value.stored_rank -= positions.size();
  return builder.squeezed(value, axes);
}

std::span<const Operator> arithmetic_operators() {
  static const std::vector<Operator> operators = [] {
    std::vector<Operator> all(arithmetic.begin(), arithmetic.end());
    for (const kernels::Facts& row : kernels::functions) {
      if (!row.onnx.empty()) all.push_back({row.onnx, tabled, 1});
    }
    return all;
  }();
  return operators;
}

}  // namespace tickgraph::formats::onnx
