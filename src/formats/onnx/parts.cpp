// Taking values apart along an axis, and putting them together.

#include <algorithm>
#include <limits>

#include "formats/onnx/builder.hpp"

namespace tickgraph::formats::onnx {
namespace {

constexpr std::int64_t to_the_end = std::numeric_limits<std::int64_t>::max();

/// A selection takes a node for each run of evenly rising indices.
constexpr std::size_t most_runs = 1024;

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

Value slices_of_runs(Builder& builder, const Value& value, std::size_t axis,
                     const Integers& indices) {
  if (indices.empty()) return builder.sliced(value, axis, 0, 0);
  Values runs;
  for (std::size_t first = 0; first < indices.size();) {
    if (runs.size() == most_runs) throw Error("its indices may form at most ", most_runs, " runs");
    std::size_t last = first;
    const std::int64_t step = first + 1 < indices.size()
                                  ? std::max<std::int64_t>(indices[first + 1] - indices[first], 1)
                                  : 1;
    while (last + 1 < indices.size() && indices[last + 1] - indices[last] == step) ++last;
    runs.push_back(builder.sliced(value, axis, indices[first], indices[last] + 1, step));
    first = last + 1;
  }
  return builder.joined(runs, axis);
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

Value Builder::selected(const Value& value, std::size_t axis, Integers indices) {
  if (indices.size() == 1 && !value.dim(axis).fixed()) {
    return sliced(value, axis, indices[0], indices[0] == -1 ? to_the_end : plus(indices[0], 1));
  }
  const std::int64_t size = value.dim(axis).value();
  for (std::int64_t& index : indices) {
    if (index < -size || index >= size) {
      throw Error("an index must be from ", -size, " to ", size - 1, ", got ", index);
    }
    if (index < 0) index += size;
  }
  return either(
      {value}, [&] { return onnx::selected(*value.known, axis, indices, budget); },
      [&] { return slices_of_runs(*this, value.at(value.port), axis, indices); });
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
