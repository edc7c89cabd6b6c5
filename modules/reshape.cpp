#include "tickgraph/modules/reshape.hpp"

#include <utility>

#include "common.hpp"
#include "copy.hpp"
#include "core/row_use.hpp"
#include "kernels/broadcast.hpp"

namespace tickgraph::nn {
namespace {

Shape resolve(const Shape& wanted, const Shape& input) {
  Shape result = wanted;
  Shape left_over = input;  // With 1 for each size that the result keeps.
  Shape fixed = wanted;     // With 1 for each `any`.
  std::size_t last_open = any;
  for (std::size_t axis = wanted.rank(); axis-- > 0;) {
    if (wanted[axis] != any) continue;
    fixed[axis] = 1;
    if (last_open == any) {
      last_open = axis;
    } else if (axis < input.rank()) {
      result[axis] = std::exchange(left_over[axis], 1);
    } else {
      throw Error("shape ", wanted, " keeps axis ", axis, ", which shape ", input, " lacks");
    }
  }
  const std::size_t size = left_over.size();
  if (size == any) return result;
  const bool fits =
      last_open == any ? size == fixed.size() : fixed.size() != 0 && size % fixed.size() == 0;
  if (!fits) throw Error("the values must fill shape ", wanted, " exactly, got shape ", input);
  if (last_open != any) result[last_open] = size / fixed.size();
  return result;
}

template <class T>
void pass_gradient(Backward<T>& c) {
  const auto dx = c.input_grad(0);
  if (dx) kernels::scale(1, c.output_grad(0).data(), dx.data(), dx.size(), detail::write_of(dx));
}

}  // namespace

template <class T>
void Reshape<T>::setup(Setup<T>& s) const {
  s.output(resolve(shape_, s.input(0)));
}

template <class T>
void Reshape<T>::forward(Forward<T>& c) const {
  detail::copy_input(c);
}

template <class T>
void Reshape<T>::backward(Backward<T>& c) const {
  pass_gradient(c);
}

template <class T>
void Flatten<T>::setup(Setup<T>& s) const {
  detail::require_an_axis(s.input(0));
  s.output(resolve({any, any}, s.input(0)));
}

template <class T>
void Flatten<T>::forward(Forward<T>& c) const {
  detail::copy_input(c);
}

template <class T>
void Flatten<T>::backward(Backward<T>& c) const {
  pass_gradient(c);
}

template <class T>
void Reshape<T>::describe_rows(detail::RowUse& use) const {
  const Shape& from = use.inputs[0];
  const Shape& to = use.output;
  if (from.rank() == 0 || to.rank() == 0) return;
  const std::size_t row = from.axes(1, from.rank()).size();
  const bool keeps_rows = (shape_[0] == any && std::ranges::count(shape_, any) > 1) ||
                          (from[0] != any && from[0] == to[0]) ||
                          (row != any && row == to.axes(1, to.rank()).size());
  if (keeps_rows) use.kind = detail::RowUse::Kind::each;
  use.needs_setup = false;
}

template class Reshape<float>;
template class Reshape<double>;
template struct Flatten<float>;
template struct Flatten<double>;

}  // namespace tickgraph::nn
