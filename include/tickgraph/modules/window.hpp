#pragma once

#include <concepts>
#include <cstddef>
#include <string_view>
#include <vector>

#include "tickgraph/core/settings.hpp"

namespace tickgraph::nn {

/// A size for each axis of an image or a sequence: `3` for all of them, or `{3, 5}` for the rows
/// and the columns. `{}` leaves the choice to the module.
class Extent {
 public:
  Extent() = default;
  Extent(Size rows, Size columns) : sizes_{rows, columns} {}

  template <detail::WholeNumber Number>
  Extent(Number size) : sizes_{Size(size)} {}

  /// The sizes as they were given.
  const std::vector<std::size_t>& sizes() const { return sizes_; }

  Setting to_setting() const;
  static Extent from_setting(const Setting& setting);

 private:
  std::vector<std::size_t> sizes_;
};

/// How many positions are added around an image or a sequence.
///
///     "same"         enough for ceil(size / stride) outputs; an odd one goes at the end
///     "valid"        none
///     "causal"       all at the start of a sequence, so that no output sees a later input
///     1              on every side
///     {1, 2}         of an image: above and below, left and right; of a sequence: before, after
///     {0, 1, 2, 3}   of an image: top, bottom, left, right
class Padding {
 public:
  /// Throws if the name is unknown.
  template <std::convertible_to<std::string_view> Name>
  Padding(const Name& name) {
    choose(name);
  }

  template <detail::WholeNumber Number>
  Padding(Number size) : sizes_{Size(size)} {}
  Padding(Size first, Size second) : sizes_{first, second} {}
  Padding(Size top, Size bottom, Size left, Size right) : sizes_{top, bottom, left, right} {}

  /// As they were given. One of the two is empty.
  std::string_view name() const { return name_; }
  const std::vector<std::size_t>& sizes() const { return sizes_; }

  Setting to_setting() const;
  static Padding from_setting(const Setting& setting);

 private:
  void choose(std::string_view name);

  std::string_view name_;
  std::vector<std::size_t> sizes_;
};

}  // namespace tickgraph::nn
