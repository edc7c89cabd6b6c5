// Where a value's axes lie, and the steps that move them.

#include <algorithm>
#include <tuple>
#include <utility>

#include "onnx/builder.hpp"

namespace tickgraph::formats::onnx {
namespace {

/// The Reshape module works out the last free size, and copies the others from where they are.
bool can_reshape(const Dims& from, const Dims& to) {
  bool is_last = true;
  for (std::size_t axis = to.size(); axis-- > 0;) {
    if (to[axis].fixed() || std::exchange(is_last, false)) continue;
    if (axis >= from.size() || from[axis] != to[axis]) return false;
  }
  return true;
}

/// Cuts the first of the `rest` into a part of `size` for the value's last axis, and one of `left`.
void split_part(Value& value, Axis& rest, Dim size, Dim left) {
  const Part whole = rest.front();
  rest.front().size = left;
  if (whole.stored()) {
    const auto shift = [&](Axis& axis) {
      for (Part& part : axis) part.position += part.stored() && part.position >= whole.position;
    };
    std::ranges::for_each(value.axes, shift);
    shift(rest);
    ++value.stored_rank;
  }
  value.axes.back().push_back({whole.position, size});
}

/// Deals the parts out to axes of these sizes. The stored order stays, but an axis may be cut up.
std::optional<Value> regrouped(Value value, const Dims& dims) {
  std::size_t same = 0;
  while (same < std::min(value.rank(), dims.size()) && value.dim(same) == dims[same]) ++same;
  Axis rest;
  for (std::size_t axis = same; axis < value.rank(); ++axis) {
    for (const Part& part : value.axes[axis]) {
      if (part.size != 1) rest.push_back(part);
    }
  }
  value.axes.resize(same);
  for (std::size_t axis = same; axis < dims.size(); ++axis) {
    value.axes.emplace_back();
    for (Dim needed = dims[axis]; needed != 1;) {
      if (rest.empty() || needed == 0) return {};
      if (const auto more = quotient(needed, rest.front().size)) {
        value.axes.back().push_back(rest.front());
        rest.erase(rest.begin());
        needed = *more;
        continue;
      }
      const auto left = quotient(rest.front().size, needed);
      if (!left) return {};
      split_part(value, rest, std::exchange(needed, 1), *left);
    }
  }
  if (!rest.empty() || value.stored_rank > Shape::max_rank) return {};
  return value;
}

Tensor under_shape(const Value& value, const Dims& dims, Budget& budget) {
  budget.spend(value.known->size(), value.known->width());
  return {value.type, shape_of(dims), value.known->bytes};
}

}  // namespace

Value Value::plain(Type type, Port port, const Dims& dims) {
  Value value{.type = type, .port = port, .stored_rank = dims.size()};
  for (const Dim dim : dims) value.axes.push_back({{value.axes.size(), dim}});
  return value;
}

Dim Value::dim(std::size_t axis) const {
  Dim size;
  for (const Part& part : axes[axis]) size = size * part.size;
  return size;
}

Dims Value::dims() const {
  Dims dims;
  for (std::size_t axis = 0; axis < rank(); ++axis) dims.push_back(dim(axis));
  return dims;
}

Dims Value::stored_dims() const {
  Dims dims(stored_rank);
  for (const Axis& axis : axes) {
    for (const Part& part : axis) {
      if (part.stored()) dims[part.position] = part.size;
    }
  }
  return dims;
}

bool Value::has(std::size_t axis, std::size_t position) const {
  return std::ranges::count(axes[axis], position, &Part::position) > 0;
}

std::size_t Value::axis(std::int64_t axis) const {
  const auto count = static_cast<std::int64_t>(rank());
  if (axis < -count || axis >= count) throw Error("shape ", dims(), " has no axis ", axis);
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

Value Value::at(Port other) const {
  return {.type = type, .port = other, .axes = axes, .stored_rank = stored_rank};
}

Value Value::as(Type other) const {
  return {.type = other, .port = port, .axes = axes, .stored_rank = stored_rank};
}

std::string key_of(const Value& value) {
  std::string key = join(value.port.step, '.', value.port.output);
  for (const Axis& axis : value.axes) {
    key += '/';
    for (const Part& part : axis) {
      if (part.size != 1) key += join(part.position, ':', part.size.factor, ' ');
    }
  }
  return key;
}

Port Builder::add_once(const char* type, const char* key, const Integers& setting, Port input) {
  const std::string text =
      join(input.step, type, input.output, tickgraph::to_string(Setting(setting)));
  if (const auto found = moves_.find(text); found != moves_.end()) return found->second;
  return moves_[text] = add({type, {{key, setting}}, {input}});
}

Port Builder::transpose_stored(Port port, const Order& order) {
  if (std::ranges::is_sorted(order)) return port;
  return add_once("Transpose", "axes", integers_of(order), port);
}

Port Builder::reshape_stored(Port port, Dims from, const Dims& to) {
  if (from == to) return port;
  if ((product(to) == 0 || product(from) == 0) && !shape_of(to).known()) return empty_array(to);
  if (const auto earlier = reshaped_from_.find(port);
      earlier != reshaped_from_.end() && can_reshape(earlier->second.second, to)) {
    std::tie(port, from) = earlier->second;
    if (from == to) return port;
  }
  if (can_reshape(from, to)) {
    const Shape shape = shape_of(to);
    const Port result = add_once("Reshape", "shape", Integers(shape.begin(), shape.end()), port);
    reshaped_from_.try_emplace(result, port, from);
    return result;
  }

  // Free axes that only change their position go to the front, where they need not.
  Order source;
  Order target;
  for (std::size_t i = 0; i < to.size(); ++i) {
    for (std::size_t j = 0; j < from.size() && !to[i].fixed(); ++j) {
      if (from[j] != to[i] || product(from, 0, j) != product(to, 0, i)) continue;
      source.push_back(j);
      target.push_back(i);
    }
  }
  if (product(from) != product(to)) return regroup_rows(port, from, to);
  source = completed(source, from.size());
  target = completed(target, to.size());
  if (!can_reshape(picked(from, source), picked(to, target))) return regroup_rows(port, from, to);
  port = reshape_stored(transpose_stored(port, source), picked(from, source), picked(to, target));
  return transpose_stored(port, inverse(target));
}

/// Without elements, Reshape could not work out a free size.
Port Builder::empty_array(const Dims& dims) {
  Port array = number(0, Type::float32).port;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    Integers column(dims.size() - axis, 1);
    column[0] = -1;
    array = add({"Add", {}, {array, add_once("Reshape", "shape", column, zeros(dims[axis]))}});
  }
  return array;
}

/// Any reshape, at the price of a copy: its rows are picked by an array of the free sizes.
Port Builder::regroup_rows(Port port, const Dims& from, const Dims& to) {
  std::size_t count = to.size();
  while (to[count - 1].fixed()) --count;
  Port rows = number(0, Type::float32).port;
  for (std::size_t axis = 0; axis < count; ++axis) {
    Integers column(count - axis, 1);
    column[0] = -1;
    rows = add({"Mul", {}, {rows, size_value(to[axis]).port}});
    rows = add({"Add", {}, {rows, add_once("Reshape", "shape", column, positions(to[axis]).port)}});
  }
  Dims table(to.begin() + static_cast<std::ptrdiff_t>(count) - 1, to.end());
  table[0] = product(to, 0, count);
  return add({"Take", {{"axis", 0}}, {reshape_stored(port, from, table), rows}});
}

Value Builder::arranged(Value value, const Order& last) {
  for (const std::size_t axis : last) {
    for (Part& part : value.axes[axis]) {
      if (part.stored()) continue;
      Dims longer = value.stored_dims();
      longer.emplace_back(1);
      const Port column = reshape_stored(value.port, value.stored_dims(), longer);
      value.port = add({"Add", {}, {column, zeros(part.size)}});
      part.position = value.stored_rank++;
    }
  }

  Dims stored = value.stored_dims();
  std::vector<Part*> others(stored.size());
  for (std::size_t axis = 0; axis < value.rank(); ++axis) {
    for (Part& part : value.axes[axis]) {
      if (part.stored() && std::ranges::count(last, axis) == 0) others[part.position] = &part;
    }
  }
  std::erase(others, nullptr);
  Order order;
  Dims target;
  for (Part* part : others) {
    order.push_back(std::exchange(part->position, target.size()));
    target.push_back(part->size);
  }
  for (const std::size_t axis : last) {
    for (const Part& part : value.axes[axis]) order.push_back(part.position);
    target.push_back(value.dim(axis));
    value.axes[axis] = {{target.size() - 1, target.back()}};
  }

  Order moving = order;
  std::erase_if(moving, [&](std::size_t position) { return stored[position] == 1; });
  if (!std::ranges::is_sorted(moving)) {
    order = completed(order, stored.size());
    value.port = transpose_stored(value.port, order);
    stored = picked(stored, order);
  }
  value.port = reshape_stored(value.port, stored, target);
  value.stored_rank = target.size();
  return value;
}

Value Builder::whole_axis(const Value& value, std::size_t axis) {
  const Axis& parts = value.axes[axis];
  return parts.size() == 1 && parts[0].stored() ? value : arranged(value, {axis});
}

Value Builder::transposed(const Value& value, const Order& order) {
  const auto fold = [&] {
    budget.spend(value.known->size(), value.known->width());
    return onnx::transposed(*value.known, order);
  };
  return moved(value, fold, [&] {
    Value result = value;
    for (std::size_t i = 0; i < order.size(); ++i) result.axes[i] = value.axes[order[i]];
    return result;
  });
}

Value Builder::reshaped(const Value& value, const Dims& dims) {
  if (dims == value.dims()) return value;
  static_cast<void>(shape_of(dims));
  const Dim count = product(value.dims());
  if (value.known) {
    for (const Dim dim : dims) static_cast<void>(dim.value());
  }
  if (count.symbols == product(dims).symbols && count != product(dims)) {
    throw Error("shape ", value.dims(), " cannot become ", dims);
  }
  return moved(
      value, [&] { return under_shape(value, dims, budget); },
      [&] {
        if (std::optional<Value> result = regrouped(value, dims)) {
          result->port = reshape_stored(value.port, value.stored_dims(), result->stored_dims());
          return *result;
        }
        return Value::plain(value.type, reshape_stored(dense(value).port, value.dims(), dims),
                            dims);
      });
}

Value Builder::squeezed(const Value& value, const Order& axes) {
  for (const std::size_t axis : axes) {
    const Dim size = value.dim(axis);
    if (size.fixed()) continue;
    if (bound_of(size).most == 1) throw NeedsSize(size);
    // Only a run shows whether it is 1, and this index has its shape only then.
    const Port index = size == single_step ? number(-1, Type::int64).port
                                           : add_once("Reshape", "shape", {}, positions(size).port);
    return squeezed(unsqueezed(taken(value, axis, Value::plain(Type::int64, index, {})), {axis}),
                    axes);
  }
  Value result = value;
  result.axes.clear();
  for (std::size_t axis = 0; axis < value.rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) {
      result.axes.push_back(value.axes[axis]);
    } else if (value.dim(axis) != 1) {
      throw Error("axis ", axis, " must have size 1, got shape ", value.dims());
    }
  }
  return moved(
      value, [&] { return under_shape(value, result.dims(), budget); }, [&] { return result; });
}

Value Builder::unsqueezed(const Value& value, const Order& axes) {
  Value result = value;
  result.axes.clear();
  for (auto next = value.axes.begin(); result.rank() < value.rank() + axes.size();) {
    result.axes.push_back(std::ranges::count(axes, result.rank()) == 0 ? *next++ : Axis());
  }
  return moved(
      value, [&] { return under_shape(value, result.dims(), budget); }, [&] { return result; });
}

Value Builder::expanded(const Value& value, const Dims& dims) {
  static_cast<void>(shape_of(dims));
  const Dims target = broadcast_dims(value.dims(), dims);
  if (target == value.dims()) return value;
  Value result = shape_of(target).known() ? value : measured(value);
  result = result.at(result.port);
  result.axes.insert(result.axes.begin(), target.size() - value.rank(), Axis());
  for (std::size_t axis = 0; axis < target.size(); ++axis) {
    if (result.dim(axis) == target[axis]) continue;
    if (result.dim(axis) == 1) {
      result.axes[axis] = {{Part::repeated, target[axis]}};
      continue;
    }
    // Only a run shows whether a free size is 1.
    const Dim wanted = dims[axis + dims.size() - target.size()];
    Value line = Value::plain(value.type, zeros(wanted), {wanted});
    line.axes.resize(target.size() - axis);
    result = broadcast("Add", {}, {arranged(result, {axis}), line}, value.type);
  }
  const Shape shape = shape_of(target);
  if (!shape.known()) return result;
  return either(
      {value}, [&] { return onnx::expanded(*value.known, shape, budget); }, [&] { return result; });
}

}  // namespace tickgraph::formats::onnx
