#pragma once

#include <concepts>
#include <initializer_list>
#include <utility>
#include <vector>

#include "tickgraph/core/settings.hpp"

namespace tickgraph::nn {

/// One axis or several, such as `1` or `{0, -1}`. Negative ones count from the end.
class Axes {
 public:
  Axes() = default;
  Axes(int axis) : axes_{axis} {}

  /// Throws unless it is a whole number.
  template <std::floating_point Real>
  [[deprecated("this number is an axis; to compare values with it, use maximum or minimum")]] Axes(
      Real axis)
      : Axes(whole(static_cast<double>(axis))) {}

  Axes(std::initializer_list<int> axes) : axes_(axes) {}
  Axes(std::vector<int> axes) : axes_(std::move(axes)) {}

  bool empty() const { return axes_.empty(); }

  /// Whether the first, or any, of them is axis 0 of an array of this rank.
  bool begins_with_first(std::size_t rank) const { return !empty() && is_first(axes_[0], rank); }
  bool has_first(std::size_t rank) const;

  /// Their positions in `shape`, in order. Throws if one does not exist or comes twice.
  Shape positions_in(const Shape& shape) const;

  Setting to_setting() const { return detail::to_setting(axes_); }
  static Axes from_setting(const Setting& setting) {
    return detail::from_setting<std::vector<int>>(setting);
  }

 private:
  static int whole(double axis);
  static bool is_first(int axis, std::size_t rank) {
    return axis == 0 || axis == -static_cast<int>(rank);
  }

  std::vector<int> axes_;
};

}  // namespace tickgraph::nn

namespace tickgraph::detail {

/// Whether `axis` is one of `rank` axes, and not the first.
constexpr bool is_after_rows(int axis, std::size_t rank) {
  const auto count = static_cast<int>(rank);
  return axis != 0 && axis > -count && axis < count;
}

}  // namespace tickgraph::detail
