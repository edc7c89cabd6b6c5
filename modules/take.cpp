#include "tickgraph/modules/take.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

#include "common.hpp"

namespace tickgraph::nn {
namespace {

/// The position of an axis whose indices `T` holds exactly.
template <class T>
std::size_t indexed_axis(const Shape& shape, int axis) {
  constexpr std::size_t exact = std::size_t{1} << std::numeric_limits<T>::digits;
  const std::size_t along = shape.axis(axis);
  if (shape[along] == any || shape[along] <= exact) return along;
  throw Error("the axis may have ", exact, " positions for indices to be exact, got shape ", shape);
}

/// Calls `visit(from, to, count)` for each run of values that goes from x to the output.
template <class T, class Visit>
void for_each_run(const Context<T>& c, int axis, const Visit& visit) {
  const Shape shape = c.input(0).shape();
  const std::size_t along = shape.axis(axis);
  const std::size_t blocks = detail::size_of_axes(shape, 0, along);
  const std::size_t run = detail::size_of_axes(shape, along + 1, shape.rank());
  const auto size = static_cast<T>(shape[along]);
  for (std::size_t block = 0, to = 0; block < blocks; ++block) {
    for (const T index : c.input(1)) {
      if (!(index >= -size && index < size && index == std::floor(index))) {
        throw Error("an index must be a whole number within the ", shape[along], " positions, got ",
                    index);
      }
      const auto position = static_cast<std::size_t>(index < 0 ? index + size : index);
      visit((block * shape[along] + position) * run, to, run);
      to += run;
    }
  }
}

}  // namespace

template <class T>
void Take<T>::setup(Setup<T>& s) const {
  const Shape& x = s.input(0);
  const std::size_t along = indexed_axis<T>(x, axis_);
  Shape shape = x.axes(0, along);
  for (const std::size_t size : s.input(1)) shape.push_back(size);
  for (const std::size_t size : x.axes(along + 1, x.rank())) shape.push_back(size);
  s.output(shape);
}

template <class T>
void Take<T>::forward(Forward<T>& c) const {
  const T* x = c.input(0).data();
  T* y = c.output(0).data();
  for_each_run(c, axis_, [=](std::size_t from, std::size_t to, std::size_t count) {
    std::copy_n(x + from, count, y + to);
  });
}

template <class T>
void Take<T>::backward(Backward<T>& c) const {
  if (!c.input_grad(0)) return;
  T* dx = c.input_grad(0).data();
  const T* dy = c.output_grad(0).data();
  for_each_run(c, axis_, [=](std::size_t from, std::size_t to, std::size_t count) {
    std::transform(dy + to, dy + to + count, dx + from, dx + from, std::plus());
  });
}

template <class T>
void Positions<T>::setup(Setup<T>& s) const {
  s.output({s.input(0)[indexed_axis<T>(s.input(0), axis_)]});
}

template <class T>
void Positions<T>::forward(Forward<T>& c) const {
  const auto y = c.output(0);
  std::iota(y.begin(), y.end(), T{0});
}

template class Take<float>;
template class Take<double>;
template class Positions<float>;
template class Positions<double>;

}  // namespace tickgraph::nn
