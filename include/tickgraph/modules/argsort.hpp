#pragma once

#include "tickgraph/core/module.hpp"
#include "tickgraph/modules/axes.hpp"

namespace tickgraph::nn {

struct ArgSortOptions {
  int axis = -1;
  bool descending = false;
  Size count = any;  ///< Gives only the first so many. A shorter axis is an error.
};

/// The positions along an axis in the order of their values. It passes no gradient.
///
/// Equal values keep their order, and NaN counts as the largest. In `float` the axis may have 2^24
/// positions.
template <class T = float>
class ArgSort : public Module<ArgSort<T>, T> {
 public:
  static constexpr auto type = "ArgSort";
  static constexpr std::size_t input_count = 1;

  explicit ArgSort(const ArgSortOptions& options = {}) : options_(options) {}

  void settings(auto&& visit) {
    visit("axis", options_.axis);
    visit("descending", options_.descending);
    visit("count", options_.count);
  }

  bool passes_gradient(std::size_t /*input*/) const { return false; }
  bool row_wise(std::size_t rank) const { return detail::is_after_rows(options_.axis, rank); }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;

 private:
  ArgSortOptions options_;
};

}  // namespace tickgraph::nn
