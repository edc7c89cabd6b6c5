#include "tickgraph/modules/arithmetic.hpp"

#include "common.hpp"
#include "kernels/broadcast.hpp"

namespace tickgraph::detail {
namespace {

constexpr kernels::Operator operator_of(char symbol) {
  using enum kernels::Operator;
  return symbol == '+' ? add : symbol == '-' ? subtract : symbol == '*' ? multiply : divide;
}

template <class T>
kernels::Operand<T> operand(View<const T> view) {
  return {view.data(), view.shape()};
}

}  // namespace

template <class Derived, class T, char Symbol>
void Arithmetic<Derived, T, Symbol>::setup(Setup<T>& s) const {
  s.output(broadcast(s.input(0), s.input(1)));
}

template <class Derived, class T, char Symbol>
void Arithmetic<Derived, T, Symbol>::forward(Forward<T>& c) const {
  const auto a = c.input(0);
  const auto b = c.input(1);
  const auto y = c.output(0);
  if (a.size() == y.size() && b.size() == y.size()) {
    kernels::combine(operator_of(Symbol), a.data(), b.data(), y.data(), y.size());
  } else {
    kernels::broadcast(operator_of(Symbol), operand(a), operand(b), y.data());
  }
}

template <class Derived, class T, char Symbol>
void Arithmetic<Derived, T, Symbol>::backward(Backward<T>& c) const {
  for (const auto side : {kernels::Side::left, kernels::Side::right}) {
    const auto dx = c.input_grad(side == kernels::Side::left ? 0 : 1);
    if (!dx) continue;
    kernels::broadcast_backward(operator_of(Symbol), side, operand(c.input(0)), operand(c.input(1)),
                                c.output_grad(0).data(), dx.data(), write_of(dx));
  }
}

template struct Arithmetic<nn::Add<float>, float, '+'>;
template struct Arithmetic<nn::Add<double>, double, '+'>;
template struct Arithmetic<nn::Sub<float>, float, '-'>;
template struct Arithmetic<nn::Sub<double>, double, '-'>;
template struct Arithmetic<nn::Mul<float>, float, '*'>;
template struct Arithmetic<nn::Mul<double>, double, '*'>;
template struct Arithmetic<nn::Div<float>, float, '/'>;
template struct Arithmetic<nn::Div<double>, double, '/'>;

}  // namespace tickgraph::detail
