// Taking values apart along an axis, and putting them together.

#include <algorithm>
#include <limits>

#include "onnx/builder.hpp"

namespace tickgraph::formats::onnx {
namespace {

constexpr std::int64_t to_the_end = std::numeric_limits<std::int64_t>::max();

/// Exporters write this, or the largest 32-bit number, for the end.
constexpr std::int64_t beyond = 1'000'000'000;

/// Turns a negative index round.
std::int64_t position_among(std::int64_t size, std::int64_t index) {
  if (index >= -size && index < size) return index < 0 ? index + size : index;
  throw Error("an index must be from ", -size, " to ", size - 1, ", got ", index);
}

Value slice_step(Builder& builder, const Value& value, std::size_t axis, const Integers& range,
                 Dim count) {
  if (value.axes[axis].size() == 1 && value.has(axis, Part::repeated) && count.fixed()) {
    Value result = value;
    result.axes[axis] = count == 1 ? Axis() : Axis{{Part::repeated, count}};
    return result;
  }
  const Value whole = builder.whole_axis(value, axis);
  Value result = builder.apply(whole, "Slice",
                               {{"axis", whole.stored_axis(axis)},
                                {"begin", range[0]},
                                {"end", range[1]},
                                {"step", range[2]}});
  result.axes[axis][0].size = count;
  return result;
}

Value take_step(Builder& builder, const Value& value, std::size_t axis, const Value& indices) {
  const Value data = builder.whole_axis(value, axis);
  Value result = data.at({});
  const std::size_t position = result.axes[axis][0].position;
  const auto move_on = [](std::vector<Axis>& axes, std::size_t from, std::size_t distance) {
    for (Axis& parts : axes) {
      for (Part& part : parts)
        part.position += part.stored() && part.position >= from ? distance : 0;
    }
  };
  std::vector<Axis> inner = indices.axes;
  move_on(inner, 0, position);
  move_on(result.axes, position + 1, indices.stored_rank - 1);
  result.axes.insert(result.axes.erase(result.axes.begin() + static_cast<std::ptrdiff_t>(axis)),
                     inner.begin(), inner.end());
  result.stored_rank += indices.stored_rank - 1;
  result.port =
      builder.add({"Take", {{"axis", data.stored_axis(axis)}}, {data.port, indices.port}});
  return result;
}

Value take_at_step(Builder& builder, const Value& value, const Value& coordinates,
                   std::size_t count) {
  const Value data = builder.dense(value);
  Value result = builder.dense(coordinates);
  result = result.at(builder.add({"TakeAt", {}, {data.port, result.port}}));
  result.type = value.type;
  result.axes.pop_back();
  --result.stored_rank;
  for (std::size_t axis = count; axis < data.rank(); ++axis) {
    result.axes.emplace_back(data.axes[axis])[0].position = result.stored_rank++;
  }
  return result;
}

Dims joined_dims(Builder& builder, const Values& values, std::size_t along) {
  Dims dims = values[0].dims();
  for (std::size_t i = 1; i < values.size(); ++i) {
    const Dims other = values[i].dims();
    bool fits = other.size() == dims.size() && values[i].type == values[0].type;
    for (std::size_t axis = 0; axis < dims.size() && fits; ++axis) {
      Dim& dim = dims[axis];
      if (axis == along) {
        dim = builder.sizes.sum(dim, other[axis]);
      } else if (other[axis].fixed()) {
        fits = !dim.fixed() || dim == other[axis];
        dim = other[axis];
      }
    }
    if (!fits) {
      throw Error("its inputs must agree in type and in the other axes, got ", values[0].type,
                  values[0].dims(), " and ", values[i].type, other);
    }
  }
  return dims;
}

Value concatenation(Builder& builder, const Values& values, std::size_t along, const Dims& dims) {
  Value result = values[0].at({});
  const Order order = common_order(values, [](std::size_t /*axis*/) { return true; });
  Step step{"Concatenate"};
  for (const Value& value : values)
    step.inputs.push_back(builder.arranged(builder.measured(value), order).port);
  for (std::size_t i = 0; i < order.size(); ++i) result.axes[order[i]] = {{i, dims[order[i]]}};
  step.settings = {{"axis", result.stored_axis(along)}};
  result.port = builder.add(std::move(step));
  result.stored_rank = order.size();
  return result;
}

/// Where a slice of an axis of this size begins or ends, as in NumPy.
Dim slice_bound(Sizes& sizes, Dim index, Dim size) {
  if (index.fixed() && (index.factor >= beyond || index.factor <= -beyond))
    return index.factor > 0 ? size : 0;
  if (sizes.at_most(0, index)) return sizes.smaller(index, size);
  if (sizes.at_most(index, -1)) return sizes.larger(sizes.sum(index, size), 0);
  const Dim is_negative = sizes.smaller(sizes.larger(sizes.difference(0, index), 0), 1);
  return sizes.smaller(sizes.larger(sizes.sum(index, is_negative * size), 0), size);
}

Dim slice_count(Sizes& sizes, Dim size, Dim begin, Dim end, std::int64_t step) {
  // A start past the end leaves nothing, wherever it is.
  const Dim first =
      sizes.at_most(0, begin) && begin.factor < beyond ? begin : slice_bound(sizes, begin, size);
  const Dim span = sizes.larger(sizes.difference(slice_bound(sizes, end, size), first), 0);
  return sizes.rounded_up(span, step);
}

}  // namespace

Value Builder::sliced(const Value& value, std::size_t axis, std::int64_t begin, std::int64_t end,
                      std::int64_t step) {
  const Dim dim = value.dim(axis);
  const bool to_end = end >= (dim.fixed() ? dim.factor : beyond);
  if (begin == 0 && to_end && step == 1) return value;
  if (dim == single_step && (begin == 0 || begin == -1) && end > 0) return value;
  if (!dim.fixed()) {
    const bool one = begin == -1 ? to_end : end == plus(begin, 1);
    const Dim count = one ? bounded_size({1, begin == 0 || begin == -1 ? dim : 1})
                          : slice_count(sizes, dim, begin, end, step);
    return slice_step(*this, value.at(value.port), axis, {begin, end, step}, count);
  }
  const auto position = [&](std::int64_t index) {
    return std::clamp<std::int64_t>(index < 0 ? index + dim.factor : index, 0, dim.factor);
  };
  begin = position(begin);
  end = position(end);
  const std::int64_t count = end > begin ? (end - begin - 1) / step + 1 : 0;
  const auto fold = [&] {
    budget.spend(static_cast<std::size_t>(count), sizeof(std::int64_t));
    Integers indices;
    for (std::int64_t i = 0; i < count; ++i) indices.push_back(begin + i * step);
    return onnx::selected(*value.known, axis, indices, budget);
  };
  return either({value}, fold, [&] {
    return slice_step(*this, value, axis, {begin, end, step}, count);
  });
}

Value Builder::between(const Value& value, std::size_t axis, Dim begin, Dim end,
                       std::int64_t step) {
  const Dim size = value.dim(axis);
  if (end == size) end = to_the_end;
  if (begin.fixed() && end.fixed()) return sliced(value, axis, begin.factor, end.factor, step);
  // Fixed distances from the two ends need no indices, and can stream.
  const Dim first = slice_bound(sizes, begin, size);
  const Dim ahead = begin.fixed() ? begin : first;
  const Dim behind = sizes.difference(slice_bound(sizes, end, size), size);
  if (ahead.fixed() && (end.fixed() || behind.fixed())) {
    const std::int64_t last = end.fixed() ? end.factor : behind == 0 ? to_the_end : behind.factor;
    return sliced(value, axis, ahead.factor, last, step);
  }
  if (begin == 0 && step == 1 && sizes.at_most(0, end) && !sizes.at_most(end, size))
    return beginning(value, axis, end);
  const Value steps = positions(slice_count(sizes, size, begin, end, step));
  const Value offsets = combine(Operation::mul, steps, static_cast<double>(step));
  return taken(value, axis, combine(Operation::add, offsets, size_value(first)));
}

Value Builder::reversed(const Value& value, std::size_t axis) {
  return taken(value, axis,
               combine(Operation::sub, number(-1, Type::int64), positions(value.dim(axis))));
}

Value Builder::beginning(const Value& value, std::size_t axis, Dim end) {
  const Dim size = value.dim(axis);
  const Dim count = bounded_size({end, size.fixed() && size != 0 ? end : 1});
  const Port indices = add({"Positions", {}, {zeros(size), zeros(end)}});
  return taken(value, axis, Value::plain(Type::int64, indices, {count}));
}

Dim Builder::bounded_size(Bound bound) {
  return bounds_.emplace(sizes.fresh(), bound).first->first;
}

Builder::Bound Builder::bound_of(Dim size) const {
  const auto found = bounds_.find(size);
  return found == bounds_.end() ? Bound{size, 1} : found->second;
}

std::optional<Value> Builder::at_full_length(const Value& value) {
  std::optional<Value> result;
  for (std::size_t axis = 0; axis < value.rank(); ++axis) {
    const Dim most = bound_of(value.dim(axis)).most;
    if (most != value.dim(axis)) result = taken(result.value_or(value), axis, positions(most));
  }
  return result;
}

Value Builder::element(const Value& value, std::size_t axis, std::int64_t index) {
  const Dim size = value.dim(axis);
  // A slice would come out empty, where an index past the end must be an error.
  if (!size.fixed()) {
    if (size == single_step && index == 0) index = -1;
    return taken(value, axis, number(static_cast<double>(index), Type::int64));
  }
  index = position_among(size.factor, index);
  return squeezed(sliced(value, axis, index, index + 1), {axis});
}

Value Builder::taken(const Value& value, std::size_t axis, const Value& indices) {
  if (!is_whole(indices.type)) throw Error("indices must be whole numbers, got ", indices.type);
  const auto fold = [&] {
    Integers list;
    for (const Dim index : indices.known->wholes()) {
      list.push_back(position_among(value.dim(axis).factor, index.value()));
    }
    Dims dims = value.dims();
    const Dims inner = indices.dims();
    dims.insert(dims.erase(dims.begin() + static_cast<std::ptrdiff_t>(axis)), inner.begin(),
                inner.end());
    Tensor result = selected(*value.known, axis, list, budget);
    result.shape = shape_of(dims);
    return result;
  };
  return either({value, indices}, fold,
                [&] { return take_step(*this, measured(value), axis, measured(indices)); });
}

Value Builder::taken_at(const Value& value, const Value& coordinates) {
  if (!is_whole(coordinates.type))
    throw Error("indices must be whole numbers, got ", coordinates.type);
  const auto count = static_cast<std::size_t>(coordinates.dim(coordinates.axis(-1)).value());
  if (count < 1 || count > value.rank()) {
    throw Error("shape ", value.dims(), " cannot take ", count, " coordinates");
  }
  const auto fold = [&] {
    const Dims extents = value.dims();
    Integers rows(coordinates.known->size() / count);
    for (std::size_t i = 0; i < coordinates.known->size(); ++i) {
      const std::int64_t size = extents[i % count].factor;
      rows[i / count] =
          rows[i / count] * size + position_among(size, coordinates.known->whole(i).value());
    }
    const Shape table = shape_of({product(extents, 0, count), product(extents, count)});
    Tensor result = selected({value.type, table, value.known->bytes}, 0, rows, budget);
    Dims dims = coordinates.dims();
    dims.pop_back();
    dims.insert(dims.end(), extents.begin() + static_cast<std::ptrdiff_t>(count), extents.end());
    result.shape = shape_of(dims);
    return result;
  };
  return either({value, coordinates}, fold,
                [&] { return take_at_step(*this, measured(value), measured(coordinates), count); });
}

Value Builder::joined(const Values& values, std::size_t axis) {
  if (values.size() == 1) return values[0];
  const Dims dims = joined_dims(*this, values, axis);
  const auto fold = [&] {
    std::vector<const Tensor*> parts;
    for (const Value& value : values) parts.push_back(value.known.get());
    return onnx::joined(parts, axis, shape_of(dims), budget);
  };
  return either(values, fold, [&] { return concatenation(*this, values, axis, dims); });
}

}  // namespace tickgraph::formats::onnx
