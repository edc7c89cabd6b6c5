#pragma once

#include "tickgraph/core/module.hpp"

namespace tickgraph::detail {

template <class Derived, class T, char Symbol>
struct Arithmetic : Module<Derived, T> {
  static constexpr std::size_t input_count = 2;
  static constexpr bool stores_gradients = true;

  bool overwrites(std::size_t /*input*/) const { return true; }
  bool row_wise(std::size_t rank) const { return rank >= 1; }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
  double operations(const Forward<T>& c) const { return c.output(0).size(); }
};

}  // namespace tickgraph::detail

namespace tickgraph::nn {

// Each takes two arrays whose shapes broadcast as in NumPy.

/// a + b
template <class T = float>
struct Add : detail::Arithmetic<Add<T>, T, '+'> {
  static constexpr auto type = "Add";
};

/// a - b
template <class T = float>
struct Sub : detail::Arithmetic<Sub<T>, T, '-'> {
  static constexpr auto type = "Sub";
};

/// a * b
template <class T = float>
struct Mul : detail::Arithmetic<Mul<T>, T, '*'> {
  static constexpr auto type = "Mul";
};

/// a / b
template <class T = float>
struct Div : detail::Arithmetic<Div<T>, T, '/'> {
  static constexpr auto type = "Div";
};

}  // namespace tickgraph::nn
