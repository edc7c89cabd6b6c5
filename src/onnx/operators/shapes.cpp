// Operators that move numbers, or make constants, without arithmetic on the inputs.

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "onnx/call.hpp"

namespace tickgraph::formats::onnx {
namespace {

using AttributeKind = Attribute::Kind;

Value identity(Call& c) { return c.input(0); }

Value constant(Call& c) {
  if (c.node.attributes.size() != 1) throw Error("it must have exactly one value");
  const Attribute& attribute = c.node.attributes[0];
  if (const Attribute* value = c.find("value", AttributeKind::tensor)) {
    const Type type = value->tensor->type;
    if (!is_real(type) && !is_whole(type)) throw Error("the type ", type, " is not supported");
    return c.builder.constant(value->tensor);
  }
  const bool real = attribute.name.starts_with("value_float");
  const bool list = attribute.name.ends_with('s');
  if (real) c.find(attribute.name, list ? AttributeKind::reals : AttributeKind::real);
  if (!real) c.find(attribute.name, list ? AttributeKind::integers : AttributeKind::integer);
  Tensor tensor = real ? Tensor::of(Type::float32, {attribute.reals.size()}, attribute.reals)
                       : Tensor::of(Dims(attribute.integers.begin(), attribute.integers.end()));
  if (!list) tensor.shape = {};
  return c.builder.constant(tensor);
}

Value constant_of_shape(Call& c) {
  const Attribute* value = c.find("value", AttributeKind::tensor);
  Tensor fill = value != nullptr ? *value->tensor : Tensor::of(Type::float32, {}, {0});
  if (fill.size() != 1) throw Error("its value must be one number of a supported type");
  fill.shape = {};
  return c.builder.expanded(c.builder.constant(fill), c.known(0).wholes());
}

Value range_of_sizes(Call& c, Dim start, Dim limit, std::int64_t delta) {
  Builder& b = c.builder;
  const Dim span = delta > 0 ? b.sizes.difference(limit, start) : b.sizes.difference(start, limit);
  Value y = b.positions(b.sizes.rounded_up(b.sizes.larger(span, 0), std::abs(delta)));
  y = b.combine(Operation::mul, y, static_cast<double>(delta));
  if (start != 0) y = b.combine(Operation::add, y, b.size_value(start));
  return y.as(c.input(0).type);
}

Value range(Call& c) {
  const Type type = c.input(0).type;
  const double delta = c.number(2);
  if (!is_real(type) && c.is_number(0) && c.is_number(1) && delta != 0 &&
      std::abs(delta) < 0x1p24 &&
      (free_size_in(c.input(0)) != 1 || free_size_in(c.input(1)) != 1)) {
    return range_of_sizes(c, c.known(0).whole(0), c.known(1).whole(0),
                          static_cast<std::int64_t>(delta));
  }
  const auto& limit = c.input(1).from_sizes.numbers;
  if (limit.size() == 1 && limit[0].denominator == 1 && c.number(0) == 0 && delta == 1)
    return range_of_sizes(c, 0, limit[0].numerator, 1);
  const double start = c.number(0);
  const double count = std::max(std::ceil((c.number(1) - start) / delta), 0.0);
  if (!(count < 0x1p40) || !(std::abs(start) + count * std::abs(delta) < 0x1p53)) {
    throw Error("the range is too large");
  }
  Tensor tensor = Tensor::reserved(type, {static_cast<std::size_t>(count)}, c.builder.budget);
  for (std::size_t i = 0; i < tensor.shape[0]; ++i) {
    tensor.append(start + static_cast<double>(i) * delta);
  }
  return c.builder.constant(std::move(tensor));
}

Value shape_list(Call& c) {
  const Dims dims = c.input(0).dims();
  const auto rank = static_cast<std::int64_t>(dims.size());
  const auto position = [&](std::int64_t axis) {
    return dims.begin() + std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const auto first = position(c.integer("start", 0));
  return c.builder.constant(
      Tensor::of(Dims(first, std::max(first, position(c.integer("end", rank))))));
}

Value element_count(Call& c) {
  return c.builder.reshaped(c.builder.constant(Tensor::of({product(c.input(0).dims())})), {});
}

/// A whole number keeps its lowest bits in a type of 8 or 16.
Value wrapped(Builder& b, Value x) {
  const Type type = x.type;
  if (holds(type, 1 << 16)) throw Error("a cast to ", type, " is supported only for constants");
  const double count = holds(type, 1 << 8) ? 0x1p16 : 0x1p8;
  x = x.as(Type::float32);
  const Value shifted = holds(type, -1) ? b.combine(Operation::add, x, count / 2) : x;
  const Value turns = b.apply(b.combine(Operation::div, shifted, count), "Floor");
  x = b.combine(Operation::sub, x, b.combine(Operation::mul, turns, count));
  x.type = type;
  return x;
}

Value cast_to(Call& c, Type type) {
  const Value& x = c.input(0);
  if (type == x.type) return x;
  if (!is_real(type) && !is_whole(type)) throw Error("the type ", type, " is not supported");
  const auto fold = [&] {
    Tensor tensor = Tensor::reserved(type, x.known->shape, c.builder.budget);
    for (std::size_t i = 0; i < x.known->size(); ++i) {
      if (is_real(x.type)) {
        tensor.append(x.known->real(i));
      } else {
        tensor.append(x.known->whole(i));
      }
    }
    return tensor;
  };
  if (x.known && !is_real(type) && free_size_in(x) == 1) return c.builder.constant(fold());
  return c.builder.either({x}, fold, [&] {
    if (type == Type::boolean) return c.builder.combine(Operation::not_equal, x, 0);
    Value result =
        is_real(x.type) && !is_real(type) ? c.builder.apply(x, "Trunc") : c.builder.measured(x);
    result.type = type;
    const bool narrow = !is_real(type) && !is_wide(type);
    return narrow && x.type != Type::boolean ? wrapped(c.builder, result) : result;
  });
}

Value cast(Call& c) { return cast_to(c, static_cast<Type>(c.integer("to"))); }
Value cast_like(Call& c) { return cast_to(c, c.input(1).type); }

/// A shape for one time step has a 1 for it: the one with as many elements before it, and nearest.
void restore_time(Dim time, const Dims& from, Dims& to) {
  const auto old = static_cast<std::size_t>(std::ranges::find(from, time) - from.begin());
  if (old == from.size() || product(to) * time != product(from)) return;
  std::size_t best = any;
  for (std::size_t axis = 0; axis < to.size(); ++axis) {
    if (to[axis] == 1 && product(to, 0, axis) == product(from, 0, old) &&
        (best == any || axis <= old))
      best = axis;
  }
  if (best != any) to[best] = time;
}

/// The same where the shape has a -1 at `open`, which would otherwise take in the time as well.
std::optional<Dims> with_time_restored(Dim time, const Dims& from, Dims to, std::size_t open) {
  const std::optional<Dim> left = quotient(product(from), product(to) * time);
  if (!left) return std::nullopt;
  to[open] = *left;
  Dims timed = to;
  restore_time(time, from, timed);
  return timed == to ? std::nullopt : std::optional(timed);
}

Value reshape(Call& c) {
  const Value& x = c.input(0);
  Dims dims = c.known(1).wholes();
  std::size_t open = any;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    if (dims[axis] == 0 && !c.flag("allowzero")) {
      dims[axis] = x.dim(x.axis(static_cast<std::int64_t>(axis)));
    } else if (dims[axis] == -1 && open == any) {
      open = axis;
      dims[axis] = 1;
    }
  }
  if (open != any && c.builder.single_step) {
    if (const auto timed = with_time_restored(*c.builder.single_step, x.dims(), dims, open))
      return c.builder.reshaped(x, *timed);
  }
  if (open != any) {
    const Dim count = product(x.dims());
    const std::optional<Dim> left = quotient(count, product(dims));
    if (!left && count.fixed())
      throw Error("shape ", x.dims(), " cannot become ", c.known(1).wholes());
    const Dim rest = product(dims);
    Sizes& sizes = c.builder.sizes;
    dims[open] = left                              ? *left
                 : rest.fixed() && rest.factor > 0 ? sizes.rounded_down(count, rest.factor)
                                                   : sizes.fresh();
  }
  if (c.builder.single_step) restore_time(*c.builder.single_step, x.dims(), dims);
  return c.builder.reshaped(x, dims);
}

Value flatten(Call& c) {
  const Value& x = c.input(0);
  const std::int64_t axis = c.integer("axis", 1);
  const std::size_t cut = axis == static_cast<std::int64_t>(x.rank()) ? x.rank() : x.axis(axis);
  return c.builder.reshaped(x, {product(x.dims(), 0, cut), product(x.dims(), cut)});
}

Value squeeze(Call& c) {
  const Value& x = c.input(0);
  if (const auto axes = c.list("axes", 1)) {
    if (axes->empty()) throw Error("runtimes disagree on an empty list of axes");
    return c.builder.squeezed(x, positions_of(*axes, x.rank()));
  }
  Order ones;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (x.dim(axis).value() == 1) ones.push_back(axis);
  }
  return c.builder.squeezed(x, ones);
}

Value unsqueeze(Call& c) {
  const auto axes = c.list("axes", 1);
  if (!axes) throw Error("the axes are missing");
  return c.builder.unsqueezed(c.input(0), positions_of(*axes, c.input(0).rank() + axes->size()));
}

Value transpose(Call& c) {
  const Value& x = c.input(0);
  Integers reversed = integers_of(completed({}, x.rank()));
  std::ranges::reverse(reversed);
  const Order order = positions_of(c.integers("perm", reversed), x.rank());
  if (order.size() != x.rank()) throw Error("perm must list every axis of shape ", x.dims());
  return c.builder.transposed(x, order);
}

Value expand(Call& c) { return c.builder.expanded(c.input(0), c.known(1).wholes()); }

Value tile(Call& c) {
  Value x = c.input(0);
  const Dims repeats = c.known(1).wholes();
  if (repeats.size() != x.rank()) throw Error("it needs a count for each axis of ", x.dims());
  for (std::size_t axis = 0; axis < repeats.size(); ++axis) {
    if (repeats[axis] == 1) continue;
    Dims dims = x.dims();
    Dims copies(dims.size() + 1);
    copies[axis] = repeats[axis];
    dims[axis] = dims[axis] * repeats[axis];
    x = c.builder.reshaped(c.builder.expanded(c.builder.unsqueezed(x, {axis}), copies), dims);
  }
  return x;
}

Value concat(Call& c) {
  return c.builder.joined(c.all_inputs(), c.input(0).axis(c.integer("axis")));
}

Value split(Call& c) {
  const Value& x = c.input(0);
  const std::size_t axis = x.axis(c.integer("axis", 0));
  Sizes& sizes = c.builder.sizes;
  const Dim total = x.dim(axis);
  const auto count = static_cast<std::int64_t>(c.node.outputs.size());
  Dims parts(c.node.outputs.size(), sizes.rounded_up(total, count));
  parts.back() = sizes.difference(total, parts[0] * (count - 1));
  if (c.has(1)) parts = c.known(1).wholes();
  if (const Attribute* listed = c.find("split", AttributeKind::integers))
    parts.assign(listed->integers.begin(), listed->integers.end());
  Dim end = 0;
  for (const Dim size : parts) {
    if (sizes.at_most(size, -1)) throw Error("a size must not be negative, got ", size.factor);
    sizes.note(size);
    const Dim begin = std::exchange(end, sizes.sum(end, size));
    c.more.push_back(c.builder.between(x, axis, begin, end));
  }
  const Dim excess = sizes.difference(end, total);
  if (excess.value() != 0 || std::ssize(parts) != count ||
      c.integer("num_outputs", count) != count) {
    throw Error("its parts must be as many as its outputs, and fill axis ", axis, " of ", x.dims());
  }
  Value first = c.more.front();
  c.more.erase(c.more.begin());
  return first;
}

constexpr auto shapes = std::to_array<Operator>({
    // The attributes for rounding and saturation concern only types that are refused.
    {"Cast", cast, 1, "to saturate round_mode"},
    {"CastLike", cast_like, 2, "saturate round_mode"},
    {"Concat", concat, any, "axis"},
    {"Constant", constant, 0, "value value_float value_floats value_int value_ints"},
    {"ConstantOfShape", constant_of_shape, 1, "value"},
    {"Expand", expand, 2},
    {"Flatten", flatten, 1, "axis"},
    {"Identity", identity, 1},
    {"Range", range, 3, "stash_type=1"},
    {"Reshape", reshape, 2, "allowzero"},
    {"Shape", shape_list, 1, "start end"},
    {"Size", element_count, 1},
    {"Split", split, 2, "axis split num_outputs"},
    {"Squeeze", squeeze, 2, "axes"},
    {"Tile", tile, 2},
    {"Transpose", transpose, 1, "perm"},
    {"Unsqueeze", unsqueeze, 2, "axes"},
});

}  // namespace

std::span<const Operator> shape_operators() { return shapes; }

}  // namespace tickgraph::formats::onnx
