// Operations on several values, element by element. They run in the layout of the largest operand.

#include <algorithm>
#include <array>
#include <cmath>

#include "onnx/builder.hpp"

namespace tickgraph::formats::onnx {
namespace {

/// Whether the numbers may differ along it.
bool varies(const Axis& axis) {
  return std::ranges::any_of(axis, [](const Part& part) {
    return part.position == Part::ticks || (part.stored() && part.size != 1);
  });
}

bool is_stored(const Axis& axis) { return std::ranges::any_of(axis, &Part::stored); }

const Value& leader_of(const Values& operands) {
  return *std::ranges::max_element(operands, {}, [](const Value& value) {
    return 2 * std::ranges::count_if(value.axes, varies) + (value.known ? 0 : 1);
  });
}

/// Takes the time out of the operands, and gives it to `result`.
void set_time_aside(Values& operands, std::size_t axis, Value& result) {
  const auto ticks = [&](const Value& value) { return value.has(axis, Part::ticks); };
  if (std::ranges::none_of(operands, ticks)) return;
  for (Value& operand : operands) {
    Axis& parts = operand.axes[axis];
    if (varies(parts) && (parts.size() != 1 || !ticks(operand))) refuse_across_time();
    if (ticks(operand)) result.axes[axis] = parts;
    parts.clear();
  }
}

/// Stores the operands so that they broadcast, and gives the layout of their result.
Value align(Builder& builder, Values& operands) {
  Value result{.axes = std::vector<Axis>(operands[0].rank())};
  for (std::size_t axis = 0; axis < result.rank(); ++axis) set_time_aside(operands, axis, result);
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

Dim fold_wholes(Operation operation, Dim a, Dim b) {
  if (is_comparison(operation)) {
    if (a == b) return compare(operation, 0, 0);
    // No size is negative, which is all that exporters ask.
    if (a.factor > 0 && b.factor < 0 && b.fixed()) return compare(operation, 1, 0);
    if (b.factor > 0 && a.factor < 0 && a.fixed()) return compare(operation, 0, 1);
    return compare(operation, a.value(), b.value());
  }
  if (is_extreme(operation)) {
    const bool rises = fold_wholes(Operation::less, a, b) == 1;
    return rises == (operation == Operation::max) ? b : a;
  }
  if (operation == Operation::mul) return a * b;
  if (operation == Operation::div) {
    if (b == 0) throw Error("it divides a whole number by zero");
    const std::optional<Dim> exact = quotient(a, b);
    return exact ? *exact : Dim(a.value() / b.value());
  }
  if (operation == Operation::sub) b = b * -1;
  if (a == 0 || b == 0) return a == 0 ? b : a;
  if (a.symbols != b.symbols) throw NeedsSize(a * b);
  return {plus(a.factor, b.factor), a.symbols};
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
  if (first.most != second.most && first.most != 1 && second.most != 1) return free_size();
  return bounded_size({first.most == 1 ? second.most : first.most, 1});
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
  for (Value& operand : operands) {
    const Tensor* known = operand.known.get();
    if (known == nullptr || is_real(known->type) || known->size() != 1 || known->whole(0).fixed())
      continue;
    operand = reshaped(size_value(known->whole(0)), operand.dims());
  }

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

/// A Linear with the bias that is added to its result. The one without is dropped if it is unused.
std::optional<Value> Builder::with_bias(const Value& product, const Value& bias) {
  Step step = step_of(product);
  if (step.type != "Linear" || step.weights.contains("bias") || !is_parameter(bias)) return {};
  if (bias.rank() == 0 || bias.rank() > product.rank()) return {};
  const Axis& last = product.axes.back();
  const Dim units = bias.dims().back();
  if (last.size() != 1 || last[0].position + 1 != product.stored_rank || last[0].size != units ||
      onnx::product(bias.dims()) != units) {
    return {};
  }
  const auto id = try_weight(bias, completed({}, bias.rank()), {units.factor});
  if (!id) return {};
  step.weights["bias"] = *id;
  step.settings.back() = {"bias", true};
  Value result = product.at(add(step));
  plan.net.steps.back().origin = step.origin;
  return result;
}

Value Builder::combine(Operation operation, const Value& a, const Value& b) {
  if (a.type != b.type) throw Error("its inputs must have one type, got ", a.type, " and ", b.type);
  const Type type = is_comparison(operation) ? Type::boolean : a.type;
  const auto fold = [&] {
    const Shape shape = shape_of(broadcast_dims(a.dims(), b.dims()));
    const Tensor left = onnx::expanded(*a.known, shape, budget);
    const Tensor right = onnx::expanded(*b.known, shape, budget);
    Tensor result = Tensor::reserved(type, shape, budget);
    for (std::size_t i = 0; i < left.size(); ++i) {
      if (is_real(a.type)) {
        result.append(fold_reals(operation, left.real(i), right.real(i)));
      } else {
        result.append(fold_wholes(operation, left.whole(i), right.whole(i)));
      }
    }
    return result;
  };
  return either({a, b}, fold, [&] {
    static constexpr std::array names{"Add",     "Sub",   "Mul",       "Div",  "Maximum",
                                      "Minimum", "equal", "not_equal", "less", "less_equal"};
    const char* name = names[static_cast<std::size_t>(operation)];
    if (is_comparison(operation)) return broadcast("Compare", {{"relation", name}}, {a, b}, type);
    if (is_extreme(operation)) return broadcast(name, {}, {a, b}, type);
    const bool wide = type == Type::int32 || type == Type::int64;
    const bool exact = operation == Operation::mul ? wide || type == Type::boolean : wide;
    if (!is_real(type) && (!exact || operation == Operation::div)) {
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
