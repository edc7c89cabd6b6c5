// The steps that turn free sizes into arrays and numbers when the graph runs.

#include <algorithm>
#include <utility>

#include "onnx/builder.hpp"

namespace tickgraph::formats::onnx {

void Builder::note_sizes(const Value& value) {
  for (const Dim size : value.stored_dims()) {
    if (!size.fixed() && with_size_.try_emplace(size, value.at(value.port)).second)
      sizes.note(size);
  }
}

/// A formula that repeats its parts too often gets an array for each part first.
Port Builder::apply_formula(Dim size, bool as_zeros) {
  try {
    return formula_step(size, as_zeros);
  } catch (const NeedsSize&) {
    for (const Dim part : sizes.parts_of(size)) {
      if (!with_size_.contains(part) && sizes.at_most(0, part))
        note_sizes(Value::plain(Type::float32, formula_step(part, true), {part}));
    }
    return formula_step(size, as_zeros);
  }
}

Port Builder::formula_step(Dim size, bool as_zeros) {
  Ports inputs;
  const auto letter = [&](Dim part) {
    const Port line = positions(part).port;
    if (std::ranges::count(inputs, line) == 0) inputs.push_back(line);
    if (inputs.size() > 26) throw NeedsSize(size);
    return std::string(1,
                       static_cast<char>('a' + (std::ranges::find(inputs, line) - inputs.begin())));
  };
  const std::string formula = sizes.formula(size, [&](Dim part) {
    if (with_size_.contains(part)) return letter(part);
    for (const auto& [multiple, value] : with_size_) {
      if (part.factor == 1 && multiple.symbols == part.symbols)
        return join(letter(multiple), ' ', multiple.factor, " /");
    }
    return std::string();
  });
  return add({"SizeFormula", {{"formula", formula}, {"zeros", as_zeros}}, inputs});
}

Port Builder::zeros(Dim size) {
  if (size.fixed()) {
    return constant(onnx::expanded(Tensor::of(Type::float32, {}, {0}), shape_of({size}), budget))
        .port;
  }
  if (!with_size_.contains(size)) return apply_formula(size, true);
  return add({"Mul", {}, {positions(size).port, number(0, Type::float32).port}});
}

Value Builder::positions(Dim count) {
  if (count.fixed()) {
    Tensor tensor = Tensor::reserved(Type::int64, shape_of({count}), budget);
    for (std::int64_t i = 0; i < count.factor; ++i) tensor.append(Dim(i));
    return constant(std::move(tensor));
  }
  const auto noted = with_size_.find(count);
  const Value source = noted != with_size_.end()
                           ? noted->second
                           : Value::plain(Type::int64, apply_formula(count, true), {count});
  const Dims stored = source.stored_dims();
  const std::int64_t axis = std::ranges::find(stored, count) - stored.begin();
  const auto [entry, is_new] =
      moves_.try_emplace(join(source.port.step, "Positions", source.port.output, ' ', axis));
  if (is_new) entry->second = add({"Positions", {{"axis", axis}}, {source.port}});
  return Value::plain(Type::int64, entry->second, {count});
}

Value Builder::size_value(Dim size) {
  if (size.fixed()) return constant(Tensor{Type::int64, {}, Tensor::of({size}).bytes});
  if (rounds_ != nullptr && sizes.involves_since(size, rounds_->counter)) {
    const Dim rest = sizes.difference(size, rounds_->counter);
    if (!sizes.involves_since(rest, rounds_->counter))
      return combine(Operation::add, rounds_->count_so_far, size_value(rest));
  }
  // A product of axes gets steps that ONNX has too.
  const Dims factors = with_size_.contains(size) ? Dims{size} : sizes.factors_of(size);
  if (!std::ranges::all_of(factors, [&](Dim part) { return with_size_.contains(part); }))
    return Value::plain(Type::int64, apply_formula(size, false), {});
  std::optional<Value> result;
  for (const Dim part : factors) {
    const Port ones = add({"Add", {}, {zeros(part), number(1, Type::float32).port}});
    const Value count = Value::plain(Type::int64, add({"Sum", {}, {ones}}), {});
    result = result ? combine(Operation::mul, *result, count) : count;
  }
  const std::int64_t multiple = size.factor / product(factors).factor;
  return combine(Operation::mul, *result, static_cast<double>(multiple));
}

Value Builder::measured(const Value& value) {
  if (!value.known || is_real(value.type)) return value;
  const Dims list = value.known->wholes();
  if (std::ranges::all_of(list, &Dim::fixed)) return value;
  Values parts;
  for (const Dim size : list) parts.push_back(unsqueezed(size_value(size), {0}));
  Value result = reshaped(joined(parts, 0), value.dims());
  result.type = value.type;
  return result;
}

void Builder::within(Rounds& rounds, const std::function<void()>& action) {
  budget.spend(with_size_.size(), sizeof(Value));
  const auto leave = [&, outer = std::exchange(rounds_, &rounds), noted = with_size_] {
    rounds_ = outer;
    with_size_ = noted;
  };
  try {
    action();
  } catch (...) {
    leave();
    throw;
  }
  leave();
}

std::optional<Value> Builder::element_of_round(const Value& value, std::size_t axis, Dim index) {
  if (rounds_ == nullptr || index != rounds_->counter || value.port.step >= rounds_->first_step)
    return {};
  return rounds_->element_of(value, axis);
}

Order free_axis_first(const Dims& dims) {
  Order free;
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    if (!dims[axis].fixed()) free.push_back(axis);
  }
  if (free.size() > 1) throw NeedsSize(product(dims));
  return completed(free, dims.size());
}

void check_state(const Sizes& sizes, const Value& state, const Value& next) {
  bool fits = state.type == next.type && state.rank() == next.rank();
  for (std::size_t axis = 0; fits && axis < state.rank(); ++axis) {
    const Dim a = state.dim(axis);
    const Dim b = next.dim(axis);
    fits =
        a == b || (a.fixed() ? a != 1 && !b.fixed() : !sizes.at_most(a, b) && !sizes.at_most(b, a));
  }
  if (fits) return;
  throw Error("a state must keep its type and shape, got ", state.type, state.dims(), " and then ",
              next.type, next.dims());
}

}  // namespace tickgraph::formats::onnx
