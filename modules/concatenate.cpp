#include "tickgraph/modules/concatenate.hpp"

#include "common.hpp"
#include "copy.hpp"

namespace tickgraph::nn {

template <class T>
void Concatenate<T>::setup(Setup<T>& s) const {
  Shape joined = s.input(0);
  const std::size_t along = joined.axis(axis_);
  for (std::size_t i = 1; i < s.input_count(); ++i) {
    const Shape& part = s.input(i);
    Shape wanted = joined;
    wanted[along] = any;
    if (!wanted.matches(part))
      throw Error("input ", i, " must have shape ", wanted, ", got ", part);
    for (std::size_t axis = 0; axis < part.rank(); ++axis) {
      std::size_t& size = joined[axis];
      if (axis == along) {
        size = size == any || part[axis] == any ? any : size + part[axis];
      } else if (size == any) {
        size = part[axis];
      }
    }
  }
  s.output(joined);
}

template <class T>
void Concatenate<T>::forward(Forward<T>& c) const {
  const auto y = c.output(0);
  const auto axis =
      static_cast<std::size_t>(axis_ < 0 ? axis_ + static_cast<int>(y.shape().rank()) : axis_);
  if (detail::size_of_axes(y.shape(), 0, axis) != 1) {
    detail::Parts parts(y.shape(), axis_);
    for (std::size_t i = 0; i < c.input_count(); ++i)
      detail::scatter(c.input(i).data(), y.data(), parts.next(c.input(i).shape()));
    return;
  }
  T* part = y.data();
  for (std::size_t i = 0; i < c.input_count(); ++i) {
    const auto x = c.input(i);
    if (x.size() == 1) {
      *part++ = x[0];
    } else {
      part = std::ranges::copy(x, part).out;
    }
  }
}

template <class T>
void Concatenate<T>::backward(Backward<T>& c) const {
  const auto dy = c.output_grad(0);
  detail::Parts parts(dy.shape(), axis_);
  for (std::size_t i = 0; i < c.input_count(); ++i) {
    const detail::Window part = parts.next(c.input(i).shape());
    if (const auto dx = c.input_grad(i))
      detail::gather(dy.data(), part, dx.data(), detail::write_of(dx));
  }
}

template class Concatenate<float>;
template class Concatenate<double>;

}  // namespace tickgraph::nn
