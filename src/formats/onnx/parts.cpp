// Taking values apart along an axis, and putting them together.

#include <algorithm>
#include <limits>

#include "formats/onnx/builder.hpp"

namespace tickgraph::formats::onnx {
namespace {

constexpr std::int64_t to_the_end = std::numeric_limits<std::int64_t>::max();

/// In a streaming graph the present step is the last.
Value last_step_of(Value value, std::size_t axis) {
  if (value.axes[axis].size() != 1) refuse_across_time();
  value.axes[axis].clear();
  value.last_step = true;
  return value;
}

Value slice_step(Builder& builder, const Value& value, std::size_t axis, const Integers& range,
                 Dim count) {
  if (value.axes[axis].size() == 1 && value.has(axis, Part::repeated)) {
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
    return slice_step(*this, value.at(value.port), axis, {begin, end, step}, one ? 1 : free_size());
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

Value Builder::element(const Value& value, std::size_t axis, std::int64_t index) {
  const Dim size = value.dim(axis);
  if (size.fixed() && (index < -size.factor || index >= size.factor)) {
    throw Error("an index must be from ", -size.factor, " to ", size.factor - 1, ", got ", index);
  }
  return squeezed(sliced(value, axis, index, index == -1 ? to_the_end : plus(index, 1)), {axis});
}

Value Builder::taken(const Value& value, std::size_t axis, const Value& indices) {
  if (!is_whole(indices.type)) throw Error("indices must be whole numbers, got ", indices.type);
  const auto fold = [&] {
    Integers list;
    for (const Dim index : indices.known->wholes()) {
      list.push_back(index.value() + (index.factor < 0 ? value.dim(axis).factor : 0));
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

Value Builder::positions(Dim count) {
  if (!count.fixed())
    return Value::plain(Type::int64, add({"Positions", {}, {zeros(count)}}), {count});
  Tensor tensor = Tensor::reserved(Type::int64, shape_of({count}), budget);
  for (std::int64_t i = 0; i < count.factor; ++i) tensor.append(Dim(i));
  return constant(std::move(tensor));
}

Value Builder::size_value(Dim size) {
  if (size.fixed()) return constant(Tensor{Type::int64, {}, Tensor::of({size}).bytes});
  const Port ones = add({"Add", {}, {zeros(size), number(1, Type::float32).port}});
  return Value::plain(Type::int64, add({"Sum", {}, {ones}}), {});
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
