#pragma once

#include <concepts>
#include <type_traits>

#include "tickgraph/core/is_var.hpp"
#include "tickgraph/graph/var.hpp"

namespace tickgraph {
namespace detail {

template <class Values, class T>
concept OperandOf = std::constructible_from<Operand<T>, const std::remove_reference_t<Values>&>;

/// Whether `A` is a Var, and `B` can stand beside it.
template <class A, class B>
inline constexpr bool var_beside = false;
template <class T, OperandOf<T> B>
inline constexpr bool var_beside<Var<T>, B> = true;

template <class A, class B>
concept Operands = var_beside<std::remove_cvref_t<A>, B> || var_beside<std::remove_cvref_t<B>, A>;

template <class T>
Var<T> add_arithmetic(char symbol, const Operand<T>& a, const Operand<T>& b);

template <class A, class B>
auto arithmetic(char symbol, const A& a, const B& b) {
  using T = typename std::conditional_t<var_beside<A, B>, A, B>::value_type;
  return add_arithmetic<T>(symbol, a, b);
}

}  // namespace detail

// Each adds a node that broadcasts as NumPy does. One side is a Var; the other is a Var of the same
// graph, or a number or an array, which is copied into a constant.
//
// They take their arguments exactly as xtensor's operators do, which makes them the better match.

template <class A, class B>
  requires detail::Operands<A, B>
auto operator+(A&& a, B&& b) {
  return detail::arithmetic('+', a, b);
}

template <class A, class B>
  requires detail::Operands<A, B>
auto operator-(A&& a, B&& b) {
  return detail::arithmetic('-', a, b);
}

template <class A, class B>
  requires detail::Operands<A, B>
auto operator*(A&& a, B&& b) {
  return detail::arithmetic('*', a, b);
}

template <class A, class B>
  requires detail::Operands<A, B>
auto operator/(A&& a, B&& b) {
  return detail::arithmetic('/', a, b);
}

template <class T>
Var<T> operator-(const Var<T>& x) {
  return x * -1;
}

// `a += b` is `a = a + b`: the handle moves on to the new node, and its copies stay where they
// were.

template <IsVar V>
V& operator+=(V& a, const detail::Operand<typename V::value_type>& b) {
  return a = detail::add_arithmetic<typename V::value_type>('+', a, b);
}

template <IsVar V>
V& operator-=(V& a, const detail::Operand<typename V::value_type>& b) {
  return a = detail::add_arithmetic<typename V::value_type>('-', a, b);
}

template <IsVar V>
V& operator*=(V& a, const detail::Operand<typename V::value_type>& b) {
  return a = detail::add_arithmetic<typename V::value_type>('*', a, b);
}

template <IsVar V>
V& operator/=(V& a, const detail::Operand<typename V::value_type>& b) {
  return a = detail::add_arithmetic<typename V::value_type>('/', a, b);
}

}  // namespace tickgraph
