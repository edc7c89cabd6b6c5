#pragma once

#include "tickgraph/core/module.hpp"
#include "tickgraph/modules/axes.hpp"

namespace tickgraph::detail {

template <class Derived, class T, bool Largest>
class ArgExtreme : public Module<Derived, T> {
 public:
  static constexpr std::size_t input_count = 1;

  void settings(auto&& visit) { visit("axis", axis_); }

  bool passes_gradient(std::size_t /*input*/) const { return false; }
  bool row_wise(std::size_t rank) const { return is_after_rows(axis_, rank); }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  double operations(const Forward<T>& c) const { return c.input(0).size(); }

 protected:
  explicit ArgExtreme(int axis) : axis_(axis) {}

 private:
  int axis_;
};

}  // namespace tickgraph::detail

namespace tickgraph::nn {

/// The position of the largest value along an axis, which it drops. It passes no gradient.
///
/// The first of equal values counts, and a NaN wins. An empty axis is an error, and so in `float`
/// is one of more than 2^24 positions.
template <class T = float>
struct ArgMax : detail::ArgExtreme<ArgMax<T>, T, true> {
  static constexpr auto type = "ArgMax";
  explicit ArgMax(int axis = -1) : ArgMax::ArgExtreme(axis) {}
};

/// The position of the smallest value, by the rules of `ArgMax`.
template <class T = float>
struct ArgMin : detail::ArgExtreme<ArgMin<T>, T, false> {
  static constexpr auto type = "ArgMin";
  explicit ArgMin(int axis = -1) : ArgMin::ArgExtreme(axis) {}
};

}  // namespace tickgraph::nn
