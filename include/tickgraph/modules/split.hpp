#pragma once

#include <utility>
#include <vector>

#include "tickgraph/core/module.hpp"

namespace tickgraph::nn {

/// Cuts an array along an axis, and gives a vector of the parts.
template <class T = float>
class Split : public Module<Split<T>, T> {
 public:
  static constexpr auto type = "Split";
  static constexpr std::size_t output_count = any;
  static constexpr std::size_t input_count = 1;
  static constexpr bool stores_gradients = true;

  /// Into `count` equal parts.
  explicit Split(Size count = 1, int axis = -1);

  /// Into parts of these sizes. Those that are `any` share the rest equally.
  explicit Split(std::vector<Size> sizes, int axis = -1) : sizes_(std::move(sizes)), axis_(axis) {}

  void settings(auto&& visit) {
    visit("sizes", sizes_);
    visit("axis", axis_);
  }

  bool row_wise(std::size_t rank) const { return axis_ != 0 && -axis_ != static_cast<int>(rank); }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

 private:
  std::vector<Size> sizes_;
  int axis_;
};

}  // namespace tickgraph::nn
