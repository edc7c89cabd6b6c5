#pragma once

#include "tickgraph/core/module.hpp"

namespace tickgraph::nn {

/// Joins one or more arrays along an axis. Their other sizes must agree.
template <class T = float>
class Concatenate : public Module<Concatenate<T>, T> {
 public:
  static constexpr auto type = "Concatenate";
  static constexpr bool stores_gradients = true;

  explicit Concatenate(int axis = -1) : axis_(axis) {}

  void settings(auto&& visit) { visit("axis", axis_); }

  bool row_wise(std::size_t rank) const { return axis_ != 0 && -axis_ != static_cast<int>(rank); }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

 private:
  int axis_;
};

}  // namespace tickgraph::nn
