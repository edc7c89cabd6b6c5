// Operations on several values, element by element. They run in the layout of the largest operand.

#include <algorithm>
#include <array>
#include <cmath>

#include "onnx/builder.hpp"

namespace tickgraph::formats::onnx {
namespace {

/// Whether the numbers may differ along it.
bool varies(const Axis& axis) {
  return std::ranges::any_of(axis,
                             [](const Part& part) { return part.stored() && part.size != 1; });
}

bool is_stored(const Axis& axis) { return std::ranges::any_of(axis, &Part::stored); }

const Value& leader_of(const Values& operands) {
  return *std::ranges::max_element(operands, {}, [](const Value& value) {
    return 2 * std::ranges::count_if(value.axes, varies) + (value.known ? 0 : 1);
  });
}

/// Stores the operands so that they broadcast, and gives the layout of their result.
Value align(Builder& builder, Values& operands) {
  Value result{.axes = std::vector<Axis>(operands[0].rank())};
  const Value& leader = leader_of(operands);
  const Order order = common_order(operands, [&](std::size_t axis) {
    return is_stored(leader.axes[axis]) ||
           std::ranges::any_of(operands, [&](const Value& v) { return varies(v.axes[axis]); });
  });
  Dims stored(order.size());
  for (Value& operand : operands) {
    Order own;
    for (const std::size_t axis : order) {
      if (!own.empty() || is_stored(operand.axes[axis]) || &operand == &leader) own.push_back(axis);
    }
    for (std::size_t axis = 0; axis < operand.rank(); ++axis) {
      if (std::ranges::count(own, axis) == 0) operand.axes[axis].clear();
    }
    operand = builder.arranged(operand, own);
    stored = builder.broadcast_dims(stored, operand.stored_dims());
  }
  for (std::size_t i = 0; i < order.size(); ++i) result.axes[order[i]] = {{i, stored[i]}};
  result.stored_rank = order.size();
  return result;
}

bool is_comparison(Operation operation) { return operation >= Operation::equal; }
bool is_extreme(Operation operation) {
  return operation == Operation::max || operation == Operation::min;
}

template <class Number>
bool compare(Operation operation, Number a, Number b) {
  if (operation == Operation::equal) return a == b;
  if (operation == Operation::not_equal) return a != b;
  return operation == Operation::less ? a < b : a <= b;
}

double fold_reals(Operation operation, double a, double b) {
  if (is_comparison(operation)) return compare(operation, a, b) ? 1 : 0;
  if (operation == Operation::max) return a < b || std::isnan(b) ? b : a;
  if (operation == Operation::min) return b < a || std::isnan(b) ? b : a;
  if (operation == Operation::add) return a + b;
  if (operation == Operation::sub) return a - b;
  return operation == Operation::mul ? a * b : a / b;
}

/// Throws `NeedsSize` if only a run can tell.
Dim compare_sizes(Sizes& sizes, Operation operation, Dim a, Dim b) {
  if (a.fixed() && b.fixed()) return compare(operation, a.factor, b.factor);
  const Dim gap = sizes.difference(b, a);
  if (sizes.at_most(1, gap)) return compare(operation, 0, 1);
  if (sizes.at_most(gap, -1)) return compare(operation, 1, 0);
  if (operation == Operation::less_equal && sizes.at_most(0, gap)) return 1;
  if (operation == Operation::less && sizes.at_most(gap, 0)) return 0;
  return compare(operation, std::int64_t{0}, gap.value());
}

Dim fold_wholes(Sizes& sizes, Operation operation, Dim a, Dim b) {
  if (is_comparison(operation)) return compare_sizes(sizes, operation, a, b);
  if (operation == Operation::max) return sizes.larger(a, b);
  if (operation == Operation::min) return sizes.smaller(a, b);
  if (operation == Operation::add) return sizes.sum(a, b);
  if (operation == Operation::sub) return sizes.difference(a, b);
  if (operation == Operation::mul) return sizes.sum(a * b, 0);
  if (b == 0) throw Error("it divides a whole number by zero");
  if (const std::optional<Dim> exact = quotient(a, b)) return sizes.sum(*exact, 0);
  if (a.fixed()) return a.factor / b.value();
  return b.value() > 0 ? sizes.truncated(a, b.factor) : sizes.truncated(a * -1, (b * -1).factor);
}

/// PyTorch asks each size in the shape of an Expand whether it is -1. None is.
bool asks_for_open_size(Operation operation, const Tensor& list, Dim a, Dim b) {
  return operation == Operation::equal && list.size() > 1 && !a.fixed() && b == -1;
}

/// The operands have one shape.
Tensor folded(Builder& builder, Operation operation, Type type, const Tensor& left,
              const Tensor& right) {
  Tensor result = Tensor::reserved(type, left.shape, builder.budget);
  for (std::size_t i = 0; i < left.size(); ++i) {
    if (is_real(left.type)) {
      result.append(fold_reals(operation, left.real(i), right.real(i)));
    } else if (asks_for_open_size(operation, left, left.whole(i), right.whole(i))) {
      result.append(Dim(0));
    } else {
      result.append(fold_wholes(builder.sizes, operation, left.whole(i), right.whole(i)));
    }
  }
  return result;
}

}  // namespace

Order common_order(const Values& operands, const std::function<bool(std::size_t)>& include) {
  const Value& leader = leader_of(operands);
  Order order;
  const auto take = [&](std::size_t axis) {
    if (std::ranges::count(order, axis) == 0 && include(axis)) order.push_back(axis);
  };
  for (std::size_t axis = 0; axis < leader.rank(); ++axis) {
    if (!is_stored(leader.axes[axis])) take(axis);
  }
  for (std::size_t position = 0; position < leader.stored_rank; ++position) {
    for (std::size_t axis = 0; axis < leader.rank(); ++axis) {
      if (leader.has(axis, position)) take(axis);
    }
  }
  return order;
}

Dim Builder::broadcast_free(Dim a, Dim b) {
  const Bound first = bound_of(a);
  const Bound second = bound_of(b);
  if (first.yields_to == b) return b;
  if (second.yields_to == a) return a;
  const auto found = broadcasts_.find({std::min(a, b), std::max(a, b)});
  if (found != broadcasts_.end()) return found->second;
  const bool unbounded = first.most != second.most && first.most != 1 && second.most != 1;
  const Dim both =
      unbounded ? sizes.fresh() : bounded_size({first.most == 1 ? second.most : first.most, 1});
  // With either of the two, it broadcasts to itself.
  for (const Dim part : {a, b}) broadcasts_[{std::min(part, both), std::max(part, both)}] = both;
  return broadcasts_[{std::min(a, b), std::max(a, b)}] = both;
}

Dims Builder::broadcast_dims(const Dims& a, const Dims& b) {
  Dims result = a.size() >= b.size() ? a : b;
  const Dims& shorter = a.size() >= b.size() ? b : a;
  for (std::size_t i = 0; i < shorter.size(); ++i) {
    Dim& dim = result[result.size() - shorter.size() + i];
    const Dim other = shorter[i];
    if (other == 1 || other == dim) continue;
    if (dim == 1 || (!dim.fixed() && other.fixed())) {
      dim = other;
    } else if (!dim.fixed()) {
      dim = broadcast_free(dim, other);
    } else if (other.fixed()) {
      throw Error("shapes ", a, " and ", b, " do not broadcast");
    }
  }
  return result;
}

Value Builder::broadcast(const char* type, Settings settings, Values operands, Type result_type) {
  for (Value& operand : operands) operand = measured(operand);
  Dims dims;
  for (const Value& operand : operands) dims = broadcast_dims(dims, operand.dims());
  for (Value& operand : operands) {
    operand.axes.insert(operand.axes.begin(), dims.size() - operand.rank(), Axis());
    for (Axis& axis : operand.axes) {
      if (!varies(axis)) std::erase_if(axis, [](const Part& part) { return !part.stored(); });
    }
  }
  const Value& leader = leader_of(operands);
  Value result = leader.at({});
  const auto is_array = [](const Value& value) { return std::ranges::any_of(value.axes, varies); };
  if (std::ranges::count_if(operands, is_array) > 1) {
    result = align(*this, operands);
  } else {
    for (Value& operand : operands) {
      if (operand.stored_rank <= leader.stored_rank) continue;
      operand.port = reshape_stored(operand.port, operand.stored_dims(), {});
    }
  }
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    if (varies(result.axes[axis]) || dims[axis] == 1) continue;
    result.axes[axis] = {{Part::repeated, dims[axis]}};
  }
  Step step{type, std::move(settings)};
  for (const Value& operand : operands) step.inputs.push_back(operand.port);
  result.port = add(std::move(step));
  result.type = result_type;
  return result;
}

/// A Linear or a convolution with the bias that is added to its result. The one without is dropped
/// if it is unused.
std::optional<Value> Builder::with_bias(const Value& product, const Value& bias) {
  Step step = step_of(product);
  if ((step.type != "Linear" && !step.type.starts_with("Conv")) || step.weights.contains("bias"))
    return {};
  if (!bias.known || (bias.learned && !is_parameter(bias)) || bias.rank() > product.rank())
    return {};
  const Dim units = onnx::product(bias.dims());
  const auto holds_units = [&](std::size_t axis) {
    const Axis& parts = product.axes[axis + product.rank() - bias.rank()];
    return parts.size() == 1 && parts[0].position + 1 == product.stored_rank &&
           parts[0].size == units && bias.dim(axis) == units;
  };
  if (std::ranges::none_of(completed({}, bias.rank()), holds_units)) return {};
  // The number of a formula must not become a parameter beside weights that are learned.
  const bool is_learned = is_parameter(bias) && (bias.learned || step.type == "Linear");
  if (!is_learned && !plan.weights[step.weights.at("weight")].frozen) return {};
  const auto id = try_weight(bias, completed({}, bias.rank()), {units.factor});
  if (!id) return {};
  step.weights["bias"] = *id;
  step.settings.back() = {"bias", true};
  Value result = product.at(add(step));
  plan.net.steps.back().origin = step.origin;
  return result;
}

/// Rounds towards zero. Without its remainder, the dividend gives an exact quotient.
Value Builder::whole_quotient(const Value& a, const Value& b) {
  const Value even = broadcast("Sub", {}, {a, broadcast("Fmod", {}, {a, b}, a.type)}, a.type);
  return broadcast("Div", {}, {even, b}, a.type);
}

Value Builder::combine(Operation operation, const Value& a, const Value& b) {
  if (a.type != b.type) throw Error("its inputs must have one type, got ", a.type, " and ", b.type);
  const Type type = is_comparison(operation) ? Type::boolean : a.type;
  const auto fold = [&] {
    const Shape shape = shape_of(broadcast_dims(a.dims(), b.dims()));
    return folded(*this, operation, type, onnx::expanded(*a.known, shape, budget),
                  onnx::expanded(*b.known, shape, budget));
  };
  return either({a, b}, fold, [&] {
    static constexpr std::array names{"Add",     "Sub",   "Mul",       "Div",  "Maximum",
                                      "Minimum", "equal", "not_equal", "less", "less_equal"};
    const char* name = names[static_cast<std::size_t>(operation)];
    if (is_comparison(operation)) return broadcast("Compare", {{"relation", name}}, {a, b}, type);
    if (is_extreme(operation)) return broadcast(name, {}, {a, b}, type);
    const bool exact = is_wide(type) || (operation == Operation::mul && type == Type::boolean);
    if (!is_real(type) && operation == Operation::div) return whole_quotient(a, b);
    if (!is_real(type) && !exact) {
      throw Error("the type ", type, " is supported only for constants and sizes");
    }
    if (operation == Operation::add) {
      as_bias(a, b);
      as_bias(b, a);
      if (const auto fused = with_bias(a, b)) return *fused;
      if (const auto fused = with_bias(b, a)) return *fused;
    }
    return broadcast(name, {}, {a, b}, type);
  });
}

Value Builder::combine(Operation operation, const Value& a, double b) {
  if (operation == Operation::mul && b == 1) return a;
  return combine(operation, a, number(b, a.type));
}

Value Builder::combine(const char* type, const Value& a, const Value& b) {
  return broadcast(type, {}, {a, b}, a.type);
}

Value Builder::where(const Value& condition, const Value& a, const Value& b) {
  if (a.type != b.type)
    throw Error("its choices must have one type, got ", a.type, " and ", b.type);
  const auto fold = [&] {
    const Shape shape =
        shape_of(broadcast_dims(broadcast_dims(a.dims(), b.dims()), condition.dims()));
    const Tensor flags = onnx::expanded(*condition.known, shape, budget);
    const Tensor chosen = onnx::expanded(*a.known, shape, budget);
    Tensor result = onnx::expanded(*b.known, shape, budget);
    const std::size_t width = result.width();
    for (std::size_t i = 0; i < flags.size(); ++i) {
      if (flags.real(i) != 0)
        result.bytes.replace(i * width, width, chosen.bytes, i * width, width);
    }
    return result;
  };
  return either({condition, a, b}, fold, [&] {
    return broadcast("Where", {}, {condition, a, b}, a.type);
  });
}

}  // namespace tickgraph::formats::onnx
