#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>

#include "tickgraph/core/is_var.hpp"

namespace tickgraph::detail {

template <class T>
struct ArithmeticCode {
  static std::uint8_t row_of(std::string_view type);
  static void forward(std::uint8_t row, Forward<T>& c);
  static void backward(std::uint8_t row, Backward<T>& c);
};

template <class Derived, class T>
class Arithmetic : public Module<Derived, T> {
 public:
  static constexpr std::size_t input_count = 2;
  static constexpr bool stores_gradients = true;

  bool overwrites(std::size_t /*input*/) const { return true; }
  void settings(auto&& /*visit*/) {}
  bool row_wise(std::size_t rank) const { return rank >= 1; }
  void setup(Setup<T>& s) const { s.output(broadcast(s.input(0), s.input(1))); }
  void forward(Forward<T>& c) const { ArithmeticCode<T>::forward(row_, c); }
  void backward(Backward<T>& c) const { ArithmeticCode<T>::backward(row_, c); }
  double operations(const Forward<T>& c) const { return c.output(0).size(); }

 private:
  std::uint8_t row_ = ArithmeticCode<T>::row_of(Derived::type);
};

/// Applies a module, made from `arguments`, to two operands, of which at least one is a Var.
template <template <class> class M, class A, class B, class... Argument>
auto apply_to_pair(const A& a, const B& b, const Argument&... arguments) {
  using T = typename std::conditional_t<IsVar<A>, A, B>::value_type;
  return Wiring<T>::apply(M<T>(arguments...), a, b);
}

}  // namespace tickgraph::detail

namespace tickgraph::nn {

// Each takes two arrays whose shapes broadcast as in NumPy.

/// a + b
template <class T = float>
struct Add : detail::Arithmetic<Add<T>, T> {
  static constexpr auto type = "Add";
};

/// a - b
template <class T = float>
struct Sub : detail::Arithmetic<Sub<T>, T> {
  static constexpr auto type = "Sub";
};

/// a * b
template <class T = float>
struct Mul : detail::Arithmetic<Mul<T>, T> {
  static constexpr auto type = "Mul";
};

/// a / b
template <class T = float>
struct Div : detail::Arithmetic<Div<T>, T> {
  static constexpr auto type = "Div";
};

/// The larger of a and b. A NaN wins, and equal values share the gradient evenly. One side of the
/// function is a Var, and the other may be a number or an array.
template <class T = float>
struct Maximum : detail::Arithmetic<Maximum<T>, T> {
  static constexpr auto type = "Maximum";
};
template <class A, class B>
  requires IsVar<A> || IsVar<B>
auto maximum(const A& a, const B& b) {
  return detail::apply_to_pair<Maximum>(a, b);
}

/// The smaller of a and b, by the rules of `Maximum`.
template <class T = float>
struct Minimum : detail::Arithmetic<Minimum<T>, T> {
  static constexpr auto type = "Minimum";
};
template <class A, class B>
  requires IsVar<A> || IsVar<B>
auto minimum(const A& a, const B& b) {
  return detail::apply_to_pair<Minimum>(a, b);
}

/// a to the power b, as `std::pow`. At a = 0 the derivative by b is 0, unless b is negative. If b
/// is a number, the function applies `Power` of "elementwise.hpp" instead.
template <class T = float>
struct Pow : detail::Arithmetic<Pow<T>, T> {
  static constexpr auto type = "Pow";
};
template <class A, class B>
  requires IsVar<B> || (IsVar<A> && !std::convertible_to<B, double>)
auto power(const A& a, const B& b) {
  return detail::apply_to_pair<Pow>(a, b);
}

/// The angle of the point (b, a), from -pi to pi. Its derivatives at the origin are 0.
template <class T = float>
struct Atan2 : detail::Arithmetic<Atan2<T>, T> {
  static constexpr auto type = "Atan2";
};
template <class A, class B>
  requires IsVar<A> || IsVar<B>
auto atan2(const A& a, const B& b) {
  return detail::apply_to_pair<Atan2>(a, b);
}

/// sqrt(a^2 + b^2), without overflow on the way. Its derivatives at the origin are 0.
template <class T = float>
struct Hypot : detail::Arithmetic<Hypot<T>, T> {
  static constexpr auto type = "Hypot";
};
template <class A, class B>
  requires IsVar<A> || IsVar<B>
auto hypot(const A& a, const B& b) {
  return detail::apply_to_pair<Hypot>(a, b);
}

/// The exact remainder of a / b, with the sign of a.
template <class T = float>
struct Fmod : detail::Arithmetic<Fmod<T>, T> {
  static constexpr auto type = "Fmod";
};
template <class A, class B>
  requires IsVar<A> || IsVar<B>
auto fmod(const A& a, const B& b) {
  return detail::apply_to_pair<Fmod>(a, b);
}

}  // namespace tickgraph::nn

namespace tickgraph::detail {

/// Those above, for the registry.
template <template <template <class> class...> class List>
using ArithmeticModules = List<nn::Add, nn::Sub, nn::Mul, nn::Div, nn::Maximum, nn::Minimum,
                               nn::Pow, nn::Atan2, nn::Hypot, nn::Fmod>;

}  // namespace tickgraph::detail
