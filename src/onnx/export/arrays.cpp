// Modules without weights: functions, arithmetic, shapes, reductions and losses.

#include <algorithm>
#include <array>
#include <charconv>
#include <numbers>

#include "modules/fused_activation.hpp"
#include "onnx/export/writer.hpp"

namespace tickgraph::formats::onnx {
namespace {

/// The numbers of "clamp(0, 6)".
std::vector<double> arguments_of(const std::string& activation) {
  std::vector<double> numbers;
  for (std::size_t at = activation.find('('); at != std::string::npos;
       at = activation.find(' ', at + 1)) {
    std::from_chars(&activation[at + 1], &activation.back(), numbers.emplace_back());
  }
  return numbers;
}

std::string gelu(Writer& w, const std::string& x, bool approximate) {
  std::string curve;
  if (approximate) {
    const std::string cube = w.node("Mul", {x, w.node("Mul", {x, x})});
    const std::string sum = w.node("Add", {x, w.node("Mul", {cube, w.number(0.044715)})});
    curve = w.node(
        "Tanh", {w.node("Mul", {sum, w.number(std::numbers::sqrt2 * std::numbers::inv_sqrtpi)})});
  } else {
    curve = w.node("Erf", {w.node("Div", {x, w.number(std::numbers::sqrt2)})});
  }
  return w.node("Mul", {w.node("Mul", {x, w.node("Add", {curve, w.number(1)})}), w.number(0.5)});
}

/// ONNX's own Round takes halves to the even side.
std::string round_away(Writer& w, const std::string& x) {
  const std::string size = w.node("Abs", {x});
  const std::string whole = w.node("Floor", {size});
  const std::string up = w.node("GreaterOrEqual", {w.node("Sub", {size, whole}), w.number(0.5)});
  return w.node("Mul", {w.node("Sign", {x}), w.node("Add", {whole, w.cast(up, w.real)})});
}

/// A row of the table of operators.
std::string combination(Writer& w, const Use& use, const kernels::Facts& row) {
  if (!row.onnx.empty()) return w.node(std::string(row.onnx), use.inputs);
  if (row.name == "fmod") return w.node("Mod", use.inputs, {integer_attribute("fmod", 1)});
  throw Error("ONNX has no operator for ", row.name);
}

std::string mean_of(Writer& w, const std::string& x) {
  return w.node("ReduceMean", {x}, {integer_attribute("keepdims", 0)});
}

std::string sum_of(Writer& w, const std::string& x) {
  return w.node("ReduceSum", {x}, {integer_attribute("keepdims", 0)});
}

/// x times its weights, where a weight of 0 counts for nothing even if x is minus infinity.
std::string weighted(Writer& w, const std::string& x, const std::string& weights) {
  return w.node("Where",
                {w.cast(weights, Type::boolean), w.node("Mul", {x, weights}), w.number(0)});
}

std::string cross_entropy(Writer& w, const Use& use) {
  const std::string logs = w.node("LogSoftmax", {use.inputs[0]});
  const std::vector<double> reals = detail::read_reals(use.setting("class_weights"));
  Tensor class_weights{w.real, {reals.size()}};
  for (const double weight : reals) class_weights.append(weight);
  if (use.shapes[1].rank() == use.shapes[0].rank()) {
    std::string targets = use.inputs[1];
    if (!reals.empty()) targets = w.node("Mul", {targets, w.constant(class_weights)});
    return w.node("Neg",
                  {mean_of(w, w.node("ReduceSum", {weighted(w, logs, targets), w.list({-1})}))});
  }

  std::string labels = w.node("Unsqueeze", {use.inputs[1], w.list({-1})});
  std::string weights;
  const auto weigh_by = [&](const std::string& factor) {
    weights = weights.empty() ? factor : w.node("Mul", {weights, factor});
  };
  for (const std::int64_t label : use.integers("ignored_labels")) {
    const std::string ignored = w.node("Equal", {labels, w.number(static_cast<double>(label))});
    weigh_by(w.cast(w.node("Not", {ignored}), w.real));
  }
  // Ignored rows read class 0.
  labels = w.cast(weights.empty() ? labels : w.node("Mul", {labels, weights}), Type::int64);
  if (!reals.empty()) weigh_by(w.node("Gather", {w.constant(class_weights), labels}));
  const std::string picked =
      w.node("GatherElements", {logs, labels}, {integer_attribute("axis", -1)});
  if (weights.empty()) return w.node("Neg", {mean_of(w, picked)});
  return w.node("Neg",
                {w.node("Div", {sum_of(w, weighted(w, picked, weights)), sum_of(w, weights)})});
}

std::string loss(Writer& w, const Use& use) {
  const std::string& type = use.step.type;
  if (type == "BinaryCrossEntropy") {
    return mean_of(w,
                   w.node("Sub", {w.node("Softplus", {use.inputs[0]}), w.node("Mul", use.inputs)}));
  }
  const std::string error = w.node("Abs", {w.node("Sub", use.inputs)});
  if (type == "L1") return mean_of(w, error);
  if (type == "MSE") return mean_of(w, w.node("Mul", {error, error}));
  const std::string near = w.node("Min", {error, w.number(use.real("delta"))});
  return mean_of(
      w, w.node("Mul", {near, w.node("Sub", {error, w.node("Mul", {near, w.number(0.5)})})}));
}

std::string comparison(Writer& w, const Use& use) {
  const std::string& relation = use.text("relation");
  const char* type = relation == "less"         ? "Less"
                     : relation == "less_equal" ? "LessOrEqual"
                                                : "Equal";
  const std::string holds = w.node(type, use.inputs);
  return w.cast(relation == "not_equal" ? w.node("Not", {holds}) : holds, w.real);
}

std::string reshape(Writer& w, const Use& use) {
  Integers shape = use.integers("shape");
  const bool empty = std::ranges::count(shape, 0) > 0;
  if (empty && std::ranges::count(shape, -1) > 0) throw Error("its shape has both 0 and any");
  // Here 0 keeps a size, as an `any` before the last does.
  for (auto open = std::ranges::count(shape, -1); open > 1; --open)
    *std::ranges::find(shape, -1) = 0;
  return w.node("Reshape", {use.inputs[0], w.list(shape)},
                {integer_attribute("allowzero", empty ? 1 : 0)});
}

Names split(Writer& w, const Use& use) {
  const std::int64_t axis = use.integer("axis");
  Integers sizes;
  Integers open;
  std::int64_t fixed = 0;
  for (const Shape& shape : use.step.shapes)
    sizes.push_back(static_cast<std::int64_t>(shape[shape.axis(axis)]));
  for (std::int64_t& size : sizes) {
    open.push_back(size < 0 ? 1 : 0);
    size += open.back();
    fixed += size;
  }
  std::string list = w.list(sizes);
  if (const std::int64_t sharers = std::ranges::count(open, 1); sharers > 0) {
    const std::string rest = w.node("Sub", {w.size_of(use.inputs[0], axis), w.list({fixed})});
    list = w.node("Add",
                  {list, w.node("Mul", {w.list(open), w.node("Div", {rest, w.list({sharers})})})});
  }
  return w.nodes("Split", {use.inputs[0], list}, {integer_attribute("axis", axis)}, sizes.size());
}

std::string shortest_positions(Writer& w, const Use& use) {
  const std::int64_t axis = use.integer("axis");
  std::string positions = w.positions(use.inputs[0], axis);
  for (std::size_t i = 1; i < use.inputs.size(); ++i) {
    positions = w.node("Slice", {positions, w.list({0}), w.size_of(use.inputs[i], axis)});
  }
  return w.cast(positions, w.real);
}

std::string transpose(Writer& w, const Use& use) {
  Order order;
  for (const std::int64_t axis : use.integers("axes")) order.push_back(use.shapes[0].axis(axis));
  return order.empty() ? w.node("Transpose", use.inputs) : w.transposed(use.inputs[0], order);
}

std::string along_axis(Writer& w, const Use& use) {
  const std::int64_t axis = use.integer("axis");
  if (use.step.type == "CumSum")
    return w.node("CumSum", {use.inputs[0], w.whole(static_cast<double>(axis))});
  const Attributes attributes{integer_attribute("axis", axis), integer_attribute("keepdims", 0)};
  return w.cast(w.node(use.step.type, use.inputs, attributes), w.real);
}

std::string reduction(Writer& w, const Use& use) {
  Names inputs = use.inputs;
  Integers axes = use.integers("axes");
  for (std::int64_t& axis : axes) axis = static_cast<std::int64_t>(use.shapes[0].axis(axis));
  if (!axes.empty()) inputs.push_back(w.list(axes));
  return w.node(join("Reduce", use.step.type), inputs,
                {integer_attribute("keepdims", use.flag("keep_dims") ? 1 : 0)});
}

/// The module is the operator of its own name.
std::string namesake(Writer& w, const Use& use) { return w.node(use.step.type, use.inputs); }

std::string choice(Writer& w, const Use& use) {
  return w.node("Where", {w.cast(use.inputs[0], Type::boolean), use.inputs[1], use.inputs[2]});
}

std::string take(Writer& w, const Use& use) {
  return w.node("Gather", {use.inputs[0], w.cast(use.inputs[1], Type::int64)},
                {integer_attribute("axis", use.integer("axis"))});
}

std::string take_at(Writer& w, const Use& use) {
  return w.node("GatherND", {use.inputs[0], w.cast(use.inputs[1], Type::int64)});
}

std::string concatenation(Writer& w, const Use& use) {
  return w.concatenated(use.inputs, use.integer("axis"));
}

std::string slice(Writer& w, const Use& use) {
  Names inputs = use.inputs;
  for (const char* key : {"begin", "end", "axis", "step"})
    inputs.push_back(w.list({use.integer(key)}));
  return w.node("Slice", inputs);
}

/// What a stream's layer reads of its window and its block.
std::string taps(Writer& w, const Use& use) {
  const std::int64_t kernel = use.integer("kernel");
  const std::int64_t dilation = use.integer("dilation");
  const std::int64_t stride = use.integer("stride");
  const std::int64_t back = use.integer("back");
  const Shape& block = use.shapes[0];
  const std::string all =
      w.concatenated({w.swap_first_axes(use.inputs[1], block.rank()), use.inputs[0]}, 1);
  const std::int64_t last = (kernel - 1) * dilation;
  const std::int64_t first = static_cast<std::int64_t>(use.shapes[1][0]) + stride - 1 - last - back;
  const auto steps = [&](std::int64_t begin, std::int64_t unread, std::int64_t step) {
    return w.node("Slice", {all, w.list({begin}), w.list({unread == 0 ? INT64_MAX : -unread}),
                            w.list({1}), w.list({step})});
  };
  if (dilation == 1) return steps(first, back, 1);
  Names each;
  for (std::int64_t offset = 0; offset <= last; offset += dilation)
    each.push_back(
        w.node("Unsqueeze", {steps(first + offset, back + last - offset, stride), w.list({2})}));
  Integers shape{0, -1};
  shape.insert(shape.end(), block.begin() + 2, block.end());
  return w.reshaped(w.concatenated(each, 2), shape);
}

constexpr auto rules_for_arrays = std::to_array<Rule>({
    {"ArgMax", one<along_axis>},
    {"ArgMin", one<along_axis>},
    {"BinaryCrossEntropy", one<loss>},
    {"Compare", one<comparison>},
    {"Concatenate", one<concatenation>},
    {"CrossEntropy", one<cross_entropy>},
    {"CumSum", one<along_axis>},
    {"Flatten", one<namesake>},
    {"Huber", one<loss>},
    {"L1", one<loss>},
    {"LogSoftmax", one<namesake>},
    {"MSE", one<loss>},
    {"MatMul", one<namesake>},
    {"Max", one<reduction>},
    {"Mean", one<reduction>},
    {"Min", one<reduction>},
    {"Positions", one<shortest_positions>},
    {"Reshape", one<reshape>},
    {"Slice", one<slice>},
    {"Softmax", one<namesake>},
    {"Split", split},
    {"Sum", one<reduction>},
    {"Take", one<take>},
    {"TakeAt", one<take_at>},
    {"Taps", one<taps>},
    {"Transpose", one<transpose>},
    {"Where", one<choice>},
});

}  // namespace

std::string activated(Writer& w, const std::string& x, const std::string& activation) {
  const std::string name = activation.substr(0, activation.find('('));
  const std::vector<double> arguments = arguments_of(activation);
  if (name == "identity") return x;
  const auto row = kernels::find_function(&kernels::Facts::name, name);
  if (row && !kernels::functions[*row].onnx.empty())
    return w.node(std::string(kernels::functions[*row].onnx), {x});
  if (name == "gelu" || name == "gelu_tanh") return gelu(w, x, name != "gelu");
  if (name == "silu") return w.node("Mul", {x, w.node("Sigmoid", {x})});
  if (name == "trunc") {
    return w.node("Where",
                  {w.node("Less", {x, w.number(0)}), w.node("Ceil", {x}), w.node("Floor", {x})});
  }
  if (name == "round") return round_away(w, x);
  if (name == "square") return w.node("Mul", {x, x});
  if (name == "exp2") return w.node("Pow", {w.number(2), x});
  if (name == "log2" || name == "log10") {
    const double divisor = name == "log2" ? std::numbers::ln2 : std::numbers::ln10;
    return w.node("Div", {w.node("Log", {x}), w.number(divisor)});
  }
  if (name == "leaky_relu")
    return w.node("LeakyRelu", {x}, {real_attribute("alpha", arguments[0])});
  if (name == "elu") return w.node("Elu", {x}, {real_attribute("alpha", arguments[0])});
  if (name == "power") return w.node("Pow", {x, w.number(arguments[0])});
  if (name == "clamp") return w.node("Clip", {x, w.number(arguments[0]), w.number(arguments[1])});
  // Formulas for erfc, log1p, expm1 and cbrt would lose the digits that these exist to keep.
  throw Error("ONNX has no operator for the activation ", activation);
}

std::string activation_of(const Use& use) {
  const std::string& type = use.step.type;
  if (type == "Dropout" || type == "GaussianNoise" || type == "StopGradient") return "identity";
  const auto function = detail::activation_of(type, use.step.settings);
  return function ? detail::read_text(function->to_setting()) : std::string();
}

std::optional<std::string> write_elementwise(Writer& w, const Use& use) {
  if (const std::string activation = activation_of(use); !activation.empty())
    return activated(w, use.inputs[0], activation);
  const auto row = std::ranges::find(kernels::operators, use.step.type, &kernels::Facts::type);
  if (row == kernels::operators.end()) return std::nullopt;
  return combination(w, use, *row);
}

std::span<const Rule> array_rules() { return rules_for_arrays; }

}  // namespace tickgraph::formats::onnx
