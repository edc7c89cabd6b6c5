#pragma once

#include <cstddef>
#include <limits>

#include "tickgraph/core/module.hpp"

namespace tickgraph::nn {

/// As the end of a slice: up to the last element, inclusive.
inline constexpr std::ptrdiff_t to_end = std::numeric_limits<std::ptrdiff_t>::max();

/// Every `step`th element along one axis, from `begin` up to, but without, `end`.
///
/// As in NumPy, negative positions count from the end, and those past either end stop there. The
/// axis stays, even with one element.
template <class T = float>
class Slice : public Module<Slice<T>, T> {
 public:
  static constexpr auto type = "Slice";
  static constexpr std::size_t input_count = 1;

  Slice() : Slice(0, 0) {}
  Slice(int axis, std::ptrdiff_t begin, std::ptrdiff_t end = to_end, Size step = 1)
      : axis_(axis), begin_(begin), end_(end), step_(step) {}

  void settings(auto&& visit) {
    visit("axis", axis_);
    visit("begin", begin_);
    visit("end", end_);
    visit("step", step_);
  }

  bool row_wise(std::size_t rank) const { return axis_ != 0 && -axis_ != static_cast<int>(rank); }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;

 private:
  int axis_;
  std::ptrdiff_t begin_;
  std::ptrdiff_t end_;
  Size step_;
};

}  // namespace tickgraph::nn
