// Operators that pick numbers by their positions.

#include <algorithm>
#include <array>

#include "onnx/call.hpp"

namespace tickgraph::formats::onnx {
namespace {

Value slice_backwards(Builder& builder, const Value& x, std::size_t axis, std::int64_t begin,
                      std::int64_t end, std::int64_t step) {
  const std::int64_t size = x.dim(axis).value();
  if (size == 0) return x;
  begin = std::clamp<std::int64_t>(begin < 0 ? begin + size : begin, 0, size - 1);
  end = std::clamp<std::int64_t>(end < 0 ? end + size : end, -1, size - 1);
  builder.budget.spend(static_cast<std::size_t>(size), 2 * sizeof(Dim));
  Dims indices;
  for (std::int64_t index = begin; index > end; index += step) indices.emplace_back(index);
  return builder.taken(x, axis, builder.constant(Tensor::of(indices)));
}

Value slice_axis(Builder& builder, const Value& x, std::size_t axis, std::int64_t begin, Dim end,
                 std::int64_t step) {
  if (step == 0) throw Error("a step must not be 0");
  if (begin == 0 && step == 1 && end == x.dim(axis)) return x;
  if (begin == 0 && step == 1 && !end.fixed()) return builder.beginning(x, axis, end);
  if (step > 0) return builder.sliced(x, axis, begin, end.value(), step);
  return slice_backwards(builder, x, axis, begin, end.value(), step);
}

Value slice(Call& c) {
  Value x = c.input(0);
  const Integers begins = c.integers(1);
  const Dims ends = c.known(2).wholes();
  const std::size_t count = std::min(begins.size(), x.rank());
  const Order axes = c.has(3) ? positions_of(c.integers(3), x.rank()) : completed({}, count);
  const Integers steps = c.has(4) ? c.integers(4) : Integers(count, 1);
  if (std::ranges::count(std::array{ends.size(), axes.size(), steps.size()}, begins.size()) != 3) {
    throw Error("starts, ends, axes and steps must have one length");
  }
  for (std::size_t i = 0; i < axes.size(); ++i)
    x = slice_axis(c.builder, x, axes[i], begins[i], ends[i], steps[i]);
  return x;
}

Value gather(Call& c) {
  Builder& b = c.builder;
  const Value& x = c.input(0);
  const Value& indices = c.input(1);
  const std::size_t axis = x.axis(c.integer("axis", 0));
  if (indices.known && indices.rank() == 0) {
    return b.element(x, axis, indices.known->whole(0).value());
  }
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

Value gather_elements(Call& c) {
  Builder& b = c.builder;
  const Value& indices = c.input(1);
  const std::size_t rank = indices.rank();
  const std::size_t along = c.input(0).axis(c.integer("axis", 0));
  if (rank != c.input(0).rank()) throw Error("both inputs must have the same number of axes");
  Values coordinates;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    Dims line(rank - axis);
    line[0] = indices.dim(axis);
    Value own = axis == along ? indices
                              : b.expanded(b.reshaped(b.positions(line[0]), line), indices.dims());
    coordinates.emplace_back(b.unsqueezed(own, {rank})).type = indices.type;
  }
  return b.taken_at(c.input(0), b.joined(coordinates, rank));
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
    {"Gather", gather, 2, "axis"},
    {"GatherElements", gather_elements, 2, "axis"},
    {"GatherND", gather_slices, 2, "batch_dims=0"},
    {"Slice", slice, 5},
    {"Trilu", triangle, 2, "upper"},
});

}  // namespace

std::span<const Operator> indexing_operators() { return indexing; }

}  // namespace tickgraph::formats::onnx
