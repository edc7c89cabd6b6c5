#include "tickgraph/modules/slice.hpp"

#include <algorithm>

#include "common.hpp"
#include "copy.hpp"

namespace tickgraph::nn {
namespace {

detail::Window window_of(const Shape& shape, int axis, std::ptrdiff_t begin, std::ptrdiff_t end,
                         std::size_t step) {
  const std::size_t along = shape.axis(axis);
  if (shape[along] == any) return detail::Window(shape);
  const auto size = static_cast<std::ptrdiff_t>(shape[along]);
  const auto position = [&](std::ptrdiff_t index) {
    return static_cast<std::size_t>(
        std::clamp<std::ptrdiff_t>(index < 0 ? index + size : index, 0, size));
  };
  const std::size_t first = position(begin);
  const std::size_t count = position(end) > first ? (position(end) - first - 1) / step + 1 : 0;
  return detail::Window(shape).part(along, first, count, step);
}

}  // namespace

template <class T>
void Slice<T>::setup(Setup<T>& s) const {
  detail::require_positive("step", step_);
  s.output(window_of(s.input(0), axis_, begin_, end_, step_).shape);
}

template <class T>
void Slice<T>::forward(Forward<T>& c) const {
  const auto x = c.input(0);
  detail::gather(x.data(), window_of(x.shape(), axis_, begin_, end_, step_), c.output(0).data());
}

template <class T>
void Slice<T>::backward(Backward<T>& c) const {
  const auto dx = c.input_grad(0);
  if (!dx) return;
  detail::scatter(c.output_grad(0).data(), dx.data(),
                  window_of(dx.shape(), axis_, begin_, end_, step_), kernels::Write::add);
}

template class Slice<float>;
template class Slice<double>;

}  // namespace tickgraph::nn
