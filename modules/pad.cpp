#include "tickgraph/modules/pad.hpp"

#include <algorithm>
#include <string_view>

#include "origins.hpp"
#include "spatial.hpp"

namespace tickgraph::detail {
namespace {

/// Takes a position outside an axis of some size to one inside.
using Fold = std::ptrdiff_t (*)(std::ptrdiff_t position, std::ptrdiff_t size);

std::ptrdiff_t wrap(std::ptrdiff_t position, std::ptrdiff_t size) {
  return (position % size + size) % size;
}

std::ptrdiff_t reflect(std::ptrdiff_t position, std::ptrdiff_t size) {
  const std::ptrdiff_t period = std::max<std::ptrdiff_t>(2 * (size - 1), 1);
  return std::min(wrap(position, period), wrap(-position, period));
}

std::ptrdiff_t replicate(std::ptrdiff_t position, std::ptrdiff_t size) {
  return position < 0 ? 0 : size - 1;
}

/// Null for a constant.
Fold fold_named(std::string_view mode) {
  if (mode == "constant") return nullptr;
  if (mode == "reflect") return reflect;
  if (mode == "replicate") return replicate;
  if (mode == "circular") return wrap;
  throw Error("mode must be constant, reflect, replicate or circular, got '", mode, "'");
}

}  // namespace

template <class Derived, class T, std::size_t Axes>
void Pad<Derived, T, Axes>::setup(Setup<T>& s) const {
  const Shape& input = s.input(0);
  require_spatial(input, Axes);
  fold_named(options_.mode);
  Shape output = input;
  for (std::size_t axis = 0; axis < Axes; ++axis) {
    const Sides sides = sides_along(padding_, axis, Axes);
    if (input[axis + 1] == 0 && sides.before + sides.after > 0)
      throw Error("an axis that is padded must not be empty, got shape ", input);
    if (input[axis + 1] != any) output[axis + 1] += sides.before + sides.after;
  }
  s.output(output);
  s.template local<Origins>().forget();
}

template <class Derived, class T, std::size_t Axes>
void Pad<Derived, T, Axes>::forward(Forward<T>& c) const {
  const auto origin = [&](std::size_t axis, std::size_t i) -> kernels::Origin {
    const auto size = static_cast<std::ptrdiff_t>(c.input(0).shape()[axis + 1]);
    const auto position = static_cast<std::ptrdiff_t>(i - sides_along(padding_, axis, Axes).before);
    if (position >= 0 && position < size) return {static_cast<std::size_t>(position)};
    const Fold fold = fold_named(options_.mode);
    return {fold ? static_cast<std::size_t>(fold(position, size)) : kernels::Origin::outside};
  };
  c.template local<Origins>().list(c.output(0).shape(), origin);
  resample_forward(c, static_cast<T>(options_.value));
}

template <class Derived, class T, std::size_t Axes>
void Pad<Derived, T, Axes>::backward(Backward<T>& c) const {
  resample_backward(c);
}

template class Pad<nn::Pad1d<float>, float, 1>;
template class Pad<nn::Pad1d<double>, double, 1>;
template class Pad<nn::Pad2d<float>, float, 2>;
template class Pad<nn::Pad2d<double>, double, 2>;

}  // namespace tickgraph::detail
