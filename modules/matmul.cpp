#include "tickgraph/modules/matmul.hpp"

#include <algorithm>

#include "core/row_use.hpp"
#include "kernels/batched_product.hpp"
#include "wanted.hpp"

namespace tickgraph::nn {
namespace {

Shape stack_of(const Shape& shape) {
  return shape.axes(0, std::max<std::size_t>(shape.rank(), 2) - 2);
}

template <class T>
kernels::BatchedProduct<T> product_of(const Context<T>& c) {
  const Shape& a = c.input(0).shape();
  const Shape& b = c.input(1).shape();
  return {.rows = a.rank() == 1 ? 1 : a[a.rank() - 2],
          .columns = b.rank() == 1 ? 1 : b.back(),
          .depth = a.back(),
          .a = c.input(0).data(),
          .b = c.input(1).data(),
          .a_stack = stack_of(a),
          .b_stack = stack_of(b)};
}

}  // namespace

template <class T>
void MatMul<T>::setup(Setup<T>& s) const {
  const Shape& a = s.input(0);
  const Shape& b = s.input(1);
  const auto refusal = [&](const char* rule) {
    return Error(rule, ", got shapes ", a, " and ", b);
  };
  if (a.rank() == 0 || b.rank() == 0) throw refusal("each input must have at least one axis");
  if (!matches(a.back(), b[stack_of(b).rank()])) {
    throw refusal("the first input must have as many columns as the second has rows");
  }
  Shape shape;
  try {
    shape = broadcast(stack_of(a), stack_of(b));
  } catch (const Error&) {
    throw refusal("the axes before the last two must broadcast");
  }
  if (a.rank() > 1) shape.push_back(a[a.rank() - 2]);
  if (b.rank() > 1) shape.push_back(b.back());
  s.output(shape);
}

template <class T>
void MatMul<T>::forward(Forward<T>& c) const {
  kernels::multiply_batches(product_of(c), c.output(0).data());
}

template <class T>
void MatMul<T>::backward(Backward<T>& c) const {
  kernels::multiply_batches_backward(product_of(c), c.output_grad(0).data(),
                                     detail::wanted(c.input_grad(0)),
                                     detail::wanted(c.input_grad(1)));
}

template <class T>
double MatMul<T>::operations(const Forward<T>& c) const {
  return 2.0 * static_cast<double>(c.output(0).size()) *
         static_cast<double>(c.input(0).shape().back());
}

template <class T>
void MatMul<T>::describe_rows(detail::RowUse& use) const {
  using enum detail::RowUse::Role;
  const std::size_t left = use.inputs[0].rank();
  const std::size_t right = use.inputs[1].rank();
  if (right <= 2) use.roles = {rows, shared};
  if (left >= 2 || right > 2) use.kind = detail::RowUse::Kind::each;
}

template class MatMul<float>;
template class MatMul<double>;

}  // namespace tickgraph::nn
