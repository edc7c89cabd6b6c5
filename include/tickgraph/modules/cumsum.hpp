#pragma once

#include "tickgraph/core/module.hpp"
#include "tickgraph/modules/axes.hpp"

namespace tickgraph::nn {

/// The running sums along an axis: y[i] = x[0] + ... + x[i]. They are added up in `double`.
template <class T = float>
class CumSum : public Module<CumSum<T>, T> {
 public:
  static constexpr auto type = "CumSum";
  static constexpr std::size_t input_count = 1;
  static constexpr bool stores_gradients = true;

  explicit CumSum(int axis = -1) : axis_(axis) {}

  void settings(auto&& visit) { visit("axis", axis_); }

  bool overwrites(std::size_t /*input*/) const { return true; }
  bool row_wise(std::size_t rank) const { return detail::is_after_rows(axis_, rank); }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
  double operations(const Forward<T>& c) const { return c.input(0).size(); }

 private:
  int axis_;
};

}  // namespace tickgraph::nn
