#include "tickgraph/nn/operators.hpp"

#include <array>

#include "tickgraph/modules/arithmetic.hpp"

namespace tickgraph::detail {
namespace {

template <class T>
AnyModule<T> module_of(char symbol) {
  if (symbol == '+') return nn::Add<T>();
  if (symbol == '-') return nn::Sub<T>();
  if (symbol == '*') return nn::Mul<T>();
  return nn::Div<T>();
}

}  // namespace

template <class T>
Var<T> add_arithmetic(char symbol, const Operand<T>& a, const Operand<T>& b) {
  return add_node<T>(module_of<T>(symbol), std::array{a, b}).front();
}

template Var<float> add_arithmetic(char, const Operand<float>&, const Operand<float>&);
template Var<double> add_arithmetic(char, const Operand<double>&, const Operand<double>&);

}  // namespace tickgraph::detail
