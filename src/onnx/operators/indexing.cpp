// Operators that pick numbers by their positions.

#include <algorithm>
#include <array>

#include "onnx/call.hpp"

namespace tickgraph::formats::onnx {
namespace {

Value slice_backwards(Builder& builder, const Value& x, std::size_t axis, std::int64_t begin,
                      std::int64_t end, std::int64_t step) {
  const bool whole = (begin == -1 || begin >= INT32_MAX) && end <= -INT32_MAX && step > INT32_MIN;
  if (whole && !x.dim(axis).fixed())
    return builder.sliced(builder.reversed(x, axis), axis, 0, INT64_MAX, -step);
  const std::int64_t size = x.dim(axis).value();
  if (size == 0) return x;
  begin = std::clamp<std::int64_t>(begin < 0 ? begin + size : begin, 0, size - 1);
  end = std::clamp<std::int64_t>(end < 0 ? end + size : end, -1, size - 1);
  builder.budget.spend(static_cast<std::size_t>(size), 2 * sizeof(Dim));
  Dims indices;
  for (std::int64_t index = begin; index > end; index += step) indices.emplace_back(index);
  return builder.taken(x, axis, builder.constant(Tensor::of(indices)));
}

Value slice_axis(Builder& builder, const Value& x, std::size_t axis, Dim begin, Dim end,
                 std::int64_t step) {
  if (step == 0) throw Error("a step must not be 0");
  if (step > 0)
    return builder.between(x, axis, begin, end, std::min<std::int64_t>(step, INT32_MAX));
  return slice_backwards(builder, x, axis, begin.value(), end.value(), step);
}

/// Until opset 10 they were attributes.
Dims bounds_of(const Call& c, const char* name, std::size_t index) {
  if (c.opset >= 10) return c.known(index).wholes();
  const Integers list = c.integers(name, {});
  return {list.begin(), list.end()};
}

Value slice(Call& c) {
  Value x = c.input(0);
  const Dims begins = bounds_of(c, "starts", 1);
  const Dims ends = bounds_of(c, "ends", 2);
  const std::size_t count = std::min(begins.size(), x.rank());
  const Order axes =
      positions_of(c.list("axes", 3).value_or(integers_of(completed({}, count))), x.rank());
  const Integers steps = c.has(4) ? c.integers(4) : Integers(count, 1);
  if (std::ranges::count(std::array{ends.size(), axes.size(), steps.size()}, begins.size()) != 3) {
    throw Error("starts, ends, axes and steps must have one length");
  }
  for (std::size_t i = 0; i < axes.size(); ++i)
    x = slice_axis(c.builder, x, axes[i], begins[i], ends[i], steps[i]);
  return x;
}

/// A table of parameters becomes an Embedding.
Value rows_taken(Builder& b, const Value& x, std::size_t axis, const Value& indices) {
  if (indices.known || axis != 0 || x.rank() != 2 || !b.is_parameter(x) ||
      !is_whole(indices.type)) {
    return b.taken(x, axis, indices);
  }
  const auto table = b.try_weight(x, {0, 1}, x.known->shape);
  if (!table) return b.taken(x, axis, indices);
  Value rows =
      b.apply(indices, "Embedding", {{"tokens", x.dim(0).value()}, {"features", x.dim(1).value()}},
              {{"weight", *table}});
  rows.type = x.type;
  rows.axes.push_back({{rows.stored_rank++, x.dim(1)}});
  return rows;
}

Value gather(Call& c) {
  Builder& b = c.builder;
  const Value& x = c.input(0);
  const Value& indices = c.input(1);
  const std::size_t axis = x.axis(c.integer("axis", 0));
  if (indices.known && indices.rank() <= 1 && indices.known->size() == 1) {
    const Dim index = indices.known->whole(0);
    if (const std::optional<Value> y = b.element_of_round(x, axis, index))
      return indices.rank() == 0 ? *y : b.unsqueezed(*y, {axis});
    // PyTorch may count the last position from the start.
    const Dim back = index.fixed() ? index : b.sizes.difference(index, x.dim(axis));
    if (indices.rank() == 0 && (index.fixed() || back == -1))
      return b.element(x, axis, back.factor);
  }
  return rows_taken(b, x, axis, indices);
}

/// For each of the `indices` along one axis of `x`, its own position on the other axes.
Value coordinates_of(Builder& b, const Value& x, const Value& indices, std::size_t along) {
  const std::size_t rank = indices.rank();
  if (rank != x.rank()) throw Error("both inputs must have the same number of axes");
  Values coordinates;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    Dims line(rank - axis);
    line[0] = indices.dim(axis);
    Value own = axis == along ? indices
                              : b.expanded(b.reshaped(b.positions(line[0]), line), indices.dims());
    coordinates.emplace_back(b.unsqueezed(own, {rank})).type = indices.type;
  }
  return b.joined(coordinates, rank);
}

Value gather_elements(Call& c) {
  const Value& x = c.input(0);
  return c.builder.taken_at(x,
                            coordinates_of(c.builder, x, c.input(1), x.axis(c.integer("axis", 0))));
}

Value scatter_at(Call& c, const Value& coordinates) {
  Builder& b = c.builder;
  const Value& x = c.input(0);
  if (!is_whole(coordinates.type))
    throw Error("indices must be whole numbers, got ", coordinates.type);
  if (c.input(2).type != x.type) throw Error("the updates must have the type ", x.type);
  const bool adds = c.text("reduction", "none") == "add";
  if (adds && !is_wide(x.type)) c.real(0);
  static_cast<void>(coordinates.dim(coordinates.axis(-1)).value());
  Step step{"PutAt", {{"add", adds}}};
  for (const Value& value : {x, coordinates, c.input(2)})
    step.inputs.push_back(b.dense(b.measured(value)).port);
  return Value::plain(x.type, b.add(std::move(step)), x.dims());
}

Value scatter_slices(Call& c) { return scatter_at(c, c.input(1)); }

Value scatter_elements(Call& c) {
  const Value& x = c.input(0);
  return scatter_at(c, coordinates_of(c.builder, x, c.input(1), x.axis(c.integer("axis", 0))));
}

Value extreme_position(Call& c) {
  Builder& b = c.builder;
  const Value& x = c.input(0);
  const std::size_t axis = x.axis(c.integer("axis", 0));
  const bool last = c.flag("select_last_index");
  Value y = position_of_extreme(b, last ? b.reversed(x, axis) : x, axis, c.node.type.c_str());
  if (last) y = b.combine(Operation::sub, b.size_value(b.sizes.difference(x.dim(axis), 1)), y);
  return c.flag("keepdims", true) ? b.unsqueezed(y, {axis}) : y;
}

/// Its results are always sorted, which is one of the orders that `sorted` = 0 allows.
Value top(Call& c) {
  Builder& b = c.builder;
  const std::size_t axis = c.input(0).axis(c.integer("axis", -1));
  const Integers count = c.opset < 10 ? Integers{c.integer("k")} : c.integers(1);
  if (count.size() != 1 || count[0] < 0) throw Error("k must be one count");
  const Value x = b.whole_axis(b.measured(c.input(0)), axis);
  Value order = b.apply(x, "ArgSort",
                        {{"axis", x.stored_axis(axis)},
                         {"descending", c.flag("largest", true)},
                         {"count", count[0]}});
  order.type = Type::int64;
  order.axes[axis][0].size = count[0];
  c.more.push_back(order);
  return b.taken_at(x, coordinates_of(b, x, order, axis));
}

Value running_sum(Call& c) {
  Builder& b = c.builder;
  const Integers axes = c.integers(1);
  if (axes.size() != 1) throw Error("the axis must be one number");
  const std::size_t axis = c.input(0).axis(axes[0]);
  const auto turned = [&](const Value& value) {
    return c.flag("reverse") ? b.reversed(value, axis) : value;
  };
  Value x = b.measured(turned(c.input(0)));
  if (!is_wide(x.type)) c.real(0);
  if (c.flag("exclusive")) x = b.sliced(padded(b, x, axis, {1, 0}, "constant", 0), axis, 0, -1);
  x = b.whole_axis(x, axis);
  return turned(b.apply(x, "CumSum", {{"axis", x.stored_axis(axis)}}));
}

Value one_hot(Call& c) {
  Builder& b = c.builder;
  const Value& x = c.input(0);
  Value ids = (is_real(x.type) ? b.apply(x, "Trunc") : b.measured(x)).as(Type::int64);
  if (!c.is_number(1) && c.known(1).size() != 1) throw Error("the depth must be one number");
  Tensor count{Type::int64};
  is_real(c.input(1).type) ? count.append(c.number(1)) : count.append(c.known(1).whole(0));
  const Dim depth = count.whole(0);
  if (c.opset >= 11) {
    const Value turned = b.combine(Operation::add, ids, b.size_value(depth));
    ids = b.where(b.combine(Operation::less, ids, 0), turned, ids);
  }
  const std::size_t axis = positions_of({c.integer("axis", -1)}, ids.rank() + 1)[0];
  Dims line(ids.rank() + 1 - axis);
  line[0] = depth;
  const Value hit =
      b.combine(Operation::equal, b.unsqueezed(ids, {axis}), b.reshaped(b.positions(depth), line));
  const Value pair = b.reshaped(c.input(2), {2});
  return b.where(hit, b.element(pair, 0, 1), b.element(pair, 0, 0));
}

/// (ids == tokens) W, where the tokens count from 0 along the last axis. Other ids give zeros.
Value lookup(Call& c) {
  Builder& b = c.builder;
  const Value& table = c.real(1);
  const Value& ids = c.input(0);
  if (table.rank() != 2 || !is_whole(ids.type) || ids.rank() == 0 || ids.dims().back() != 1) {
    return layer_product(b, b.combine(Operation::equal, ids, c.input(2)).as(table.type), table);
  }
  const Value given = b.measured(ids);
  const auto last = static_cast<double>(table.dim(0).value() - 1);
  const Value row = b.apply(given, "Clamp", {{"low", 0.0}, {"high", last}});
  Value inside = b.combine(Operation::equal, row, given);
  inside.type = table.type;
  return b.combine(Operation::mul, rows_taken(b, table, 0, b.squeezed(row, {row.rank() - 1})),
                   inside);
}

Value gather_slices(Call& c) { return c.builder.taken_at(c.input(0), c.input(1)); }

Value triangle(Call& c) {
  Builder& b = c.builder;
  const Value& x = c.input(0);
  const Value columns = b.positions(x.dim(x.axis(-1)));
  Value diagonal = b.unsqueezed(b.positions(x.dim(x.axis(-2))), {1});
  if (c.has(1)) diagonal = b.combine(Operation::add, diagonal, b.reshaped(c.input(1), {}));
  const bool upper = c.flag("upper", true);
  const Value kept =
      b.combine(Operation::less_equal, upper ? diagonal : columns, upper ? columns : diagonal);
  return b.where(kept, x, b.number(0, x.type));
}

constexpr auto indexing = std::to_array<Operator>({
    {"ArgMax", extreme_position, 1, "axis keepdims select_last_index"},
    {"ArgMin", extreme_position, 1, "axis keepdims select_last_index"},
    {"CumSum", running_sum, 2, "exclusive reverse"},
    {"Gather", gather, 2, "axis"},
    {"GatherElements", gather_elements, 2, "axis"},
    {"GatherND", gather_slices, 2, "batch_dims=0"},
    {"OneHot", one_hot, 3, "axis"},
    {"Scatter", scatter_elements, 3, "axis"},
    {"ScatterElements", scatter_elements, 3, "axis reduction=none|add"},
    {"ScatterND", scatter_slices, 3, "reduction=none|add"},
    {"Slice", slice, 5, "axes ends starts"},
    {"tickgraph.Lookup", lookup, 3},
    {"TopK", top, 2, "axis k largest sorted"},
    {"Trilu", triangle, 2, "upper"},
});

}  // namespace

Value position_of_extreme(Builder& builder, const Value& value, std::size_t axis,
                          const char* type) {
  Value y = builder.apply(builder.arranged(builder.measured(value), {axis}), type);
  y.type = Type::int64;
  y.axes.erase(y.axes.begin() + static_cast<std::ptrdiff_t>(axis));
  --y.stored_rank;
  return y;
}

std::span<const Operator> indexing_operators() { return indexing; }

}  // namespace tickgraph::formats::onnx
