#include "tickgraph/modules/take.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "common.hpp"
#include "core/row_use.hpp"

namespace tickgraph::nn {
namespace {

using detail::exact_indices;

/// The position that an index stands for, along an axis of this size.
template <class T>
std::size_t position_of(T index, std::size_t size) {
  const auto count = static_cast<double>(size);
  if (!(index >= -count && index < count && index == std::floor(index))) {
    throw Error("an index must be a whole number within the ", size, " positions, got ", index);
  }
  if (size > exact_indices<T> && std::abs(index) >= static_cast<T>(exact_indices<T>)) {
    throw Error("an index must be within ", exact_indices<T>, " of an end to be exact, got ",
                index);
  }
  return static_cast<std::size_t>(index < 0 ? index + count : index);
}

/// Calls `visit(from, to, count)` for each run of values that goes from x to the output.
template <class T, class Visit>
void for_each_run(const Context<T>& c, int axis, const Visit& visit) {
  const auto [along, blocks, size, run] = detail::AroundAxis(c.input(0).shape(), axis);
  for (std::size_t block = 0, to = 0; block < blocks; ++block) {
    for (const T index : c.input(1)) {
      visit((block * size + position_of(index, size)) * run, to, run);
      to += run;
    }
  }
}

/// The same for `TakeAt`, from the last run to the first if `backwards`.
template <class T, class Visit>
void for_each_run_at(const Context<T>& c, const Visit& visit, bool backwards = false) {
  const Shape shape = c.input(0).shape();
  const auto coordinates = c.input(1);
  const std::size_t count = coordinates.shape().back();
  const std::size_t run = detail::size_of_axes(shape, count, shape.rank());
  const std::size_t lists = coordinates.size() / count;
  for (std::size_t i = 0; i < lists; ++i) {
    const std::size_t list = backwards ? lists - 1 - i : i;
    std::size_t from = 0;
    for (std::size_t axis = 0; axis < count; ++axis) {
      from = from * shape[axis] + position_of(coordinates[list * count + axis], shape[axis]);
    }
    visit(from * run, list * run, run);
  }
}

Shape shape_taken_at(const Shape& x, const Shape& coordinates) {
  if (coordinates.rank() == 0 || coordinates.back() == 0 || coordinates.back() > x.rank()) {
    throw Error("the coordinates' last axis must have a fixed size from 1 to ", x.rank(),
                ", got shape ", coordinates);
  }
  Shape shape = coordinates.axes(0, coordinates.rank() - 1);
  for (const std::size_t size : x.axes(coordinates.back(), x.rank())) shape.push_back(size);
  return shape;
}

template <class T>
auto copy_of_runs(Forward<T>& c) {
  return [x = c.input(0).data(), y = c.output(0).data()](std::size_t from, std::size_t to,
                                                         std::size_t count) {
    std::copy_n(x + from, count, y + to);
  };
}

template <class T>
auto gradient_of_runs(Backward<T>& c) {
  return [dx = c.input_grad(0).data(), dy = c.output_grad(0).data()](
             std::size_t from, std::size_t to, std::size_t count) {
    std::transform(dy + to, dy + to + count, dx + from, dx + from, std::plus());
  };
}

}  // namespace

template <class T>
void Take<T>::setup(Setup<T>& s) const {
  const Shape& x = s.input(0);
  const std::size_t along = x.axis(axis_);
  Shape shape = x.axes(0, along);
  for (const std::size_t size : s.input(1)) shape.push_back(size);
  for (const std::size_t size : x.axes(along + 1, x.rank())) shape.push_back(size);
  s.output(shape);
}

template <class T>
void Take<T>::forward(Forward<T>& c) const {
  for_each_run(c, axis_, copy_of_runs(c));
}

template <class T>
void Take<T>::backward(Backward<T>& c) const {
  if (c.input_grad(0)) for_each_run(c, axis_, gradient_of_runs(c));
}

template <class T>
void TakeAt<T>::setup(Setup<T>& s) const {
  s.output(shape_taken_at(s.input(0), s.input(1)));
}

template <class T>
void TakeAt<T>::forward(Forward<T>& c) const {
  for_each_run_at(c, copy_of_runs(c));
}

template <class T>
void TakeAt<T>::backward(Backward<T>& c) const {
  if (c.input_grad(0)) for_each_run_at(c, gradient_of_runs(c));
}

template <class T>
void PutAt<T>::setup(Setup<T>& s) const {
  const Shape wanted = shape_taken_at(s.input(0), s.input(1));
  if (!wanted.matches(s.input(2))) {
    throw Error("the values must have shape ", wanted, ", got ", s.input(2));
  }
  s.output(s.input(0));
  s.scratch(s.input(0).known() ? s.input(0).size() : 0);
}

template <class T>
void PutAt<T>::forward(Forward<T>& c) const {
  T* y = c.output(0).data();
  const T* values = c.input(2).data();
  std::ranges::copy(c.input(0), y);
  for_each_run_at(c, [&](std::size_t place, std::size_t from, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i)
      y[place + i] = add_ ? y[place + i] + values[from + i] : values[from + i];
  });
}

template <class T>
void PutAt<T>::backward(Backward<T>& c) const {
  // What is left of the gradient, as the values are taken out again.
  T* left = c.scratch();
  std::ranges::copy(c.output_grad(0), left);
  const auto dvalues = c.input_grad(2);
  const auto take_out = [&](std::size_t place, std::size_t from, std::size_t count) {
    for (std::size_t i = 0; i < count && dvalues; ++i) dvalues[from + i] += left[place + i];
    if (!add_) std::fill_n(left + place, count, T{0});
  };
  for_each_run_at(c, take_out, true);
  if (const auto dx = c.input_grad(0))
    std::transform(dx.begin(), dx.end(), left, dx.begin(), std::plus());
}

template <class T>
void Positions<T>::setup(Setup<T>& s) const {
  const auto size_of = [&](std::size_t input) {
    return s.input(input)[s.input(input).axis(axis_)];
  };
  std::size_t count = size_of(0);
  for (std::size_t input = 1; input < s.input_count() && count != any; ++input) {
    count = size_of(input) == any ? any : std::min(count, size_of(input));
  }
  if (count != any && count > exact_indices<T>) {
    throw Error("there may be ", exact_indices<T>, " positions for indices to be exact, got ",
                count);
  }
  s.output({count});
}

template <class T>
void Positions<T>::forward(Forward<T>& c) const {
  const auto y = c.output(0);
  std::iota(y.begin(), y.end(), T{0});
}

template <class T>
void Take<T>::describe_rows(detail::RowUse& use) const {
  using enum detail::RowUse::Role;
  use.needs_setup = false;
  if (use.inputs[0].axis(axis_) != 0) {
    use.kind = detail::RowUse::Kind::each;
    use.roles = {rows, shared};
  } else if (use.inputs[1].rank() > 0) {
    use.kind = detail::RowUse::Kind::take;
    use.roles = {shared, rows};
  }
}

template <class T>
void Positions<T>::describe_rows(detail::RowUse& use) const {
  std::ranges::fill(use.roles, detail::RowUse::Role::unread);
}

template class Take<float>;
template class Take<double>;
template struct TakeAt<float>;
template struct TakeAt<double>;
template class PutAt<float>;
template class PutAt<double>;
template class Positions<float>;
template class Positions<double>;

}  // namespace tickgraph::nn
