#include "tickgraph/modules/arithmetic.hpp"

#include "common.hpp"
#include "kernels/broadcast.hpp"

namespace tickgraph::detail {
namespace {

template <class T>
kernels::Operand<T> operand(View<const T> view) {
  return {view.data(), view.shape()};
}

}  // namespace

template <class T>
std::uint8_t ArithmeticCode<T>::row_of(std::string_view type) {
  const auto row = kernels::find_operator(&kernels::Facts::type, type);
  if (!row) throw Error("the table of operators has no row of type '", type, "'");
  return static_cast<std::uint8_t>(*row);
}

template <class T>
void ArithmeticCode<T>::forward(std::uint8_t row, Forward<T>& c) {
  const auto a = c.input(0);
  const auto b = c.input(1);
  const auto y = c.output(0);
  if (a.size() == y.size() && b.size() == y.size()) {
    kernels::combine(kernels::Operator{row}, a.data(), b.data(), y.data(), y.size());
  } else {
    kernels::broadcast(kernels::Operator{row}, operand(a), operand(b), y.data());
  }
}

template <class T>
void ArithmeticCode<T>::backward(std::uint8_t row, Backward<T>& c) {
  for (const auto side : {kernels::Side::left, kernels::Side::right}) {
    const auto dx = c.input_grad(side == kernels::Side::left ? 0 : 1);
    if (!dx) continue;
    kernels::broadcast_backward(kernels::Operator{row}, side, operand(c.input(0)),
                                operand(c.input(1)), c.output_grad(0).data(), dx.data(),
                                write_of(dx));
  }
}

template struct ArithmeticCode<float>;
template struct ArithmeticCode<double>;

}  // namespace tickgraph::detail
