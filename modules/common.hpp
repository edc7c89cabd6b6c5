#pragma once

// What the library's modules share.

#include <algorithm>
#include <cstddef>
#include <limits>
#include <string>
#include <string_view>

#include "kernels/common.hpp"
#include "tickgraph/core/module.hpp"

namespace tickgraph::detail {

/// "Linear 'hidden'", for an error outside setup, forward and backward, which get theirs for free.
template <class Derived, class T>
std::string place_of(const Module<Derived, T>& module) {
  return module.name().empty() ? Derived::type : join(Derived::type, " '", module.name(), "'");
}

using kernels::write_of;

/// How a Linear or a convolution must write its output. A schedule gives one a second input to have
/// it add to a residual that lies there; see "nn/schedule/residual.hpp".
template <class T>
kernels::Write write_of(const Forward<T>& c) {
  return c.input_count() == 2 ? kernels::Write::add : kernels::Write::store;
}

/// Writes one element of such a gradient.
template <class T>
void put(T& destination, kernels::Given<T> value, kernels::Write write) {
  destination = write == kernels::Write::store ? value : destination + value;
}

/// The product of the sizes from axis `first` up to, but without, `last`. They must be known.
inline std::size_t size_of_axes(const Shape& shape, std::size_t first, std::size_t last) {
  std::size_t size = 1;
  for (std::size_t axis = first; axis < last; ++axis) size *= shape.begin()[axis];
  return size;
}

/// How many rows an array has, taking its last axis as the columns.
inline std::size_t rows_of(const Shape& shape) { return size_of_axes(shape, 0, shape.rank() - 1); }

/// An array as [blocks, size, run], around one of its axes.
struct AroundAxis {
  AroundAxis(const Shape& shape, int axis)
      : position(shape.axis(axis)),
        blocks(size_of_axes(shape, 0, position)),
        size(shape[position]),
        run(size_of_axes(shape, position + 1, shape.rank())) {}

  std::size_t position;
  std::size_t blocks;
  std::size_t size;
  std::size_t run;
};

/// `T` holds every whole number up to this one.
template <class T>
inline constexpr std::size_t exact_indices = std::size_t{1} << std::numeric_limits<T>::digits;

/// Throws unless a setting such as "units" is a count of at least 1.
inline void require_positive(std::string_view setting, std::size_t count) {
  if (count == 0 || count == any) throw Error(setting, " must be at least 1, got ", Size(count));
}

/// Throws unless the input has a last axis to work on.
inline void require_an_axis(const Shape& shape) {
  if (shape.rank() == 0) throw Error("the input must have at least one axis, got shape ", shape);
}

/// Throws unless every value is a whole number below `count`, or is exempt. `what` is, say, "a
/// label".
template <class T, class Exempt = bool (*)(T)>
void require_indices(
    std::string_view what, View<const T> values, std::size_t count,
    Exempt is_exempt = [](T) { return false; }) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double value = values[i];
    const bool in_range = value >= 0 && value < static_cast<double>(count);
    if (in_range && static_cast<double>(static_cast<std::ptrdiff_t>(value)) == value) continue;
    if (is_exempt(values[i])) continue;
    throw Error(what, " must be a whole number from 0 to ", static_cast<std::ptrdiff_t>(count) - 1,
                ", got ", values[i], " at position ", i);
  }
}

/// Throws if a target lies outside [0, 1], as class labels given in its place would.
template <class T>
void require_probabilities(View<const T> targets) {
  const T* bad = std::ranges::find_if(targets, [](T t) { return t < 0 || t > 1; });
  if (bad == targets.end()) return;
  throw Error("a target must be from 0 to 1, got ", *bad, " at position ", bad - targets.begin());
}

}  // namespace tickgraph::detail
