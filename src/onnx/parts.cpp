// Taking values apart along an axis, and putting them together.

#include <algorithm>
#include <limits>

#include "onnx/builder.hpp"

namespace tickgraph::formats::onnx {
namespace {

constexpr std::int64_t to_the_end = std::numeric_limits<std::int64_t>::max();

/// Turns a negative index round.
std::int64_t position_among(std::int64_t size, std::int64_t index) {
  if (index >= -size && index < size) return index < 0 ? index + size : index;
  throw Error("an index must be from ", -size, " to ", size - 1, ", got ", index);
}

/// In a streaming graph the present step is the last.
Value last_step_of(Value value, std::size_t axis) {
  if (value.axes[axis].size() != 1) refuse_across_time();
  value.axes[axis].clear();
  value.last_step = true;
  return value;
}

Value slice_step(Builder& builder, const Value& value, std::size_t axis, const Integers& range,
                 Dim count) {
  if (value.axes[axis].size() == 1 && value.has(axis, Part::repeated) && count.fixed()) {
    Value result = value;
    result.axes[axis] = count == 1 ? Axis() : Axis{{Part::repeated, count}};
    return result;
  }
  const Value whole = builder.whole_axis(value, axis);
  const auto position = static_cast<std::int64_t>(whole.axes[axis][0].position);
  Value result = builder.apply(
      whole, "Slice",
      {{"axis", position}, {"begin", range[0]}, {"end", range[1]}, {"step", range[2]}});
  result.axes[axis][0].size = count;
  return result;
}

Value take_step(Builder& builder, const Value& value, std::size_t axis, const Value& indices) {
  if (value.ticks() && indices.ticks()) refuse_across_time();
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
  result.port = builder.add(
      {"Take", {{"axis", static_cast<std::int64_t>(position)}}, {data.port, indices.port}});
  return result;
}

Value take_at_step(Builder& builder, const Value& value, const Value& coordinates,
                   std::size_t count) {
  const Value data = builder.dense_step(value);
  Value result = builder.dense_step(coordinates);
  for (std::size_t axis = 0; axis < data.rank(); ++axis) {
    if (data.has(axis, Part::ticks) && (axis < count || result.ticks())) refuse_across_time();
  }
  if (result.has(result.rank() - 1, Part::ticks)) refuse_across_time();
  result = result.at(builder.add({"TakeAt", {}, {data.port, result.port}}));
  result.type = value.type;
  result.axes.pop_back();
  --result.stored_rank;
  for (std::size_t axis = count; axis < data.rank(); ++axis) {
    Part& part = result.axes.emplace_back(data.axes[axis])[0];
    if (part.stored()) part.position = result.stored_rank++;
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
        const bool alike = dim.symbols == other[axis].symbols;
        dim = alike ? Dim(plus(dim.factor, other[axis].factor), dim.symbols) : builder.free_size();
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
  const Order order = common_order(values, [&](std::size_t axis) {
    const auto is_time = [&](const Value& value) {
      return value.axes[axis].size() == 1 && value.has(axis, Part::ticks);
    };
    return axis == along || !std::ranges::all_of(values, is_time);
  });
  Step step{"Concatenate"};
  for (const Value& value : values) step.inputs.push_back(builder.arranged(value, order).port);
  for (std::size_t i = 0; i < order.size(); ++i) result.axes[order[i]] = {{i, dims[order[i]]}};
  step.settings = {{"axis", static_cast<std::int64_t>(result.axes[along][0].position)}};
  result.port = builder.add(std::move(step));
  result.stored_rank = order.size();
  return result;
}

}  // namespace

Value Builder::sliced(const Value& value, std::size_t axis, std::int64_t begin, std::int64_t end,
                      std::int64_t step) {
  const Dim dim = value.dim(axis);
  // Some exporters write the largest 32-bit number for the end.
  const bool to_end = end >= (dim.fixed() ? dim.factor : std::numeric_limits<std::int32_t>::max());
  if (begin == 0 && to_end && step == 1) return value;
  if (value.has(axis, Part::ticks) && to_end && (begin == -1 || dim == plus(begin, 1))) {
    return last_step_of(value, axis);
  }
  if (!dim.fixed()) {
    const bool one = begin == -1 ? to_end : end == plus(begin, 1);
    const Dim count = one ? bounded_size({1, begin == 0 || begin == -1 ? dim : 1}) : free_size();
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

Value Builder::beginning(const Value& value, std::size_t axis, Dim end) {
  const Dim size = value.dim(axis);
  const Dim count = bounded_size({end, size.fixed() && size != 0 ? end : 1});
  const Port indices = add({"Positions", {}, {zeros(size), zeros(end)}});
  return taken(value, axis, Value::plain(Type::int64, indices, {count}));
}

Dim Builder::bounded_size(Bound bound) { return bounds_.emplace(free_size(), bound).first->first; }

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
  if (!size.fixed() && !value.has(axis, Part::ticks)) {
    return taken(value, axis, number(static_cast<double>(index), Type::int64));
  }
  if (size.fixed()) index = position_among(size.factor, index);
  return squeezed(sliced(value, axis, index, index == -1 ? to_the_end : plus(index, 1)), {axis});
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
  return either({value, indices}, fold, [&] { return take_step(*this, value, axis, indices); });
}

Value Builder::taken_at(const Value& value, const Value& coordinates) {
  if (!is_whole(coordinates.type))
    throw Error("indices must be whole numbers, got ", coordinates.type);
  const auto count = static_cast<std::size_t>(coordinates.dim(coordinates.axis(-1)).value());
  if (count < 1 || count > value.rank()) {
    throw Error("shape ", value.dims(), " cannot take ", count, " coordinates");
  }
  const auto fold = [&] {
    const Dims sizes = value.dims();
    Integers rows(coordinates.known->size() / count);
    for (std::size_t i = 0; i < coordinates.known->size(); ++i) {
      const std::int64_t size = sizes[i % count].factor;
      rows[i / count] =
          rows[i / count] * size + position_among(size, coordinates.known->whole(i).value());
    }
    const Shape table = shape_of({product(sizes, 0, count), product(sizes, count)});
    Tensor result = selected({value.type, table, value.known->bytes}, 0, rows, budget);
    Dims dims = coordinates.dims();
    dims.pop_back();
    dims.insert(dims.end(), sizes.begin() + static_cast<std::ptrdiff_t>(count), sizes.end());
    result.shape = shape_of(dims);
    return result;
  };
  return either({value, coordinates}, fold,
                [&] { return take_at_step(*this, value, coordinates, count); });
}

Value Builder::positions(Dim count) {
  if (!count.fixed())
    return Value::plain(Type::int64, add({"Positions", {}, {zeros(count)}}), {count});
  Tensor tensor = Tensor::reserved(Type::int64, shape_of({count}), budget);
  for (std::int64_t i = 0; i < count.factor; ++i) tensor.append(Dim(i));
  return constant(std::move(tensor));
}

Value Builder::size_value(Dim size) {
  if (size.fixed()) return constant(Tensor{Type::int64, {}, Tensor::of({size}).bytes});
  if (!with_size_.contains(size)) {
    for (const auto& [factor, value] : with_size_) {
      const std::optional<Dim> rest = quotient(size, factor);
      if (rest) return combine(Operation::mul, size_value(factor), size_value(*rest));
    }
  }
  const Port ones = add({"Add", {}, {zeros(size), number(1, Type::float32).port}});
  return Value::plain(Type::int64, add({"Sum", {}, {ones}}), {});
}

Value Builder::measured(const Value& value) {
  if (!value.known || is_real(value.type)) return value;
  const Dims sizes = value.known->wholes();
  if (std::ranges::all_of(sizes, &Dim::fixed)) return value;
  Values parts;
  for (const Dim size : sizes) parts.push_back(unsqueezed(size_value(size), {0}));
  return reshaped(joined(parts, 0), value.dims());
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
