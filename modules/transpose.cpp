#include "tickgraph/modules/transpose.hpp"

#include "common.hpp"
#include "copy.hpp"

namespace tickgraph::nn {
namespace {

/// For each axis of the output, the input's.
Shape order_of(const Axes& axes, const Shape& shape) {
  Shape order = axes.positions_in(shape);
  if (axes.empty()) {
    for (std::size_t axis = shape.rank(); axis-- > 0;) order.push_back(axis);
  }
  if (order.rank() != shape.rank()) {
    throw Error("the order must name every axis of shape ", shape, ", got ", order);
  }
  return order;
}

/// The input's elements in the output's order.
detail::Window window_of(const Axes& axes, const Shape& shape) {
  const Shape order = order_of(axes, shape);
  const detail::Window whole(shape);
  detail::Window window = whole;
  for (std::size_t axis = 0; axis < order.rank(); ++axis) {
    window.shape[axis] = shape[order[axis]];
    window.strides[axis] = whole.strides[order[axis]];
  }
  return window;
}

}  // namespace

template <class T>
void Transpose<T>::setup(Setup<T>& s) const {
  s.output(window_of(axes_, s.input(0)).shape);
}

template <class T>
void Transpose<T>::forward(Forward<T>& c) const {
  const auto x = c.input(0);
  detail::gather(x.data(), window_of(axes_, x.shape()), c.output(0).data());
}

template <class T>
void Transpose<T>::backward(Backward<T>& c) const {
  const auto dx = c.input_grad(0);
  if (!dx) return;
  detail::scatter(c.output_grad(0).data(), dx.data(), window_of(axes_, dx.shape()),
                  detail::write_of(dx));
}

template class Transpose<float>;
template class Transpose<double>;

}  // namespace tickgraph::nn
