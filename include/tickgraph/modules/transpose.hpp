#pragma once

#include <utility>

#include "tickgraph/core/module.hpp"
#include "tickgraph/modules/axes.hpp"

namespace tickgraph::nn {

/// Reorders the axes: axis i of the output is axis `axes[i]` of the input. Without `axes`, it
/// reverses them.
template <class T = float>
class Transpose : public Module<Transpose<T>, T> {
 public:
  static constexpr auto type = "Transpose";
  static constexpr std::size_t input_count = 1;
  static constexpr bool stores_gradients = true;

  explicit Transpose(Axes axes = {}) : axes_(std::move(axes)) {}

  void settings(auto&& visit) { visit("axes", axes_); }

  bool row_wise(std::size_t rank) const { return rank == 1 || axes_.begins_with_first(rank); }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

 private:
  Axes axes_;
};

}  // namespace tickgraph::nn
