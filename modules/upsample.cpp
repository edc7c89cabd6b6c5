#include "tickgraph/modules/upsample.hpp"

#include <algorithm>

#include "origins.hpp"
#include "spatial.hpp"

namespace tickgraph::detail {
namespace {

/// Works in whole numbers, so that a centre that falls on an input's centre does so exactly.
kernels::Origin interpolated(std::size_t position, std::size_t input, std::size_t output,
                             bool align_corners) {
  const std::size_t factor = output / input;
  const std::size_t denominator = align_corners ? std::max<std::size_t>(output - 1, 1) : 2 * factor;
  const std::size_t numerator =
      align_corners ? position * (input - 1) : std::max(2 * position + 1, factor) - factor;
  const std::size_t index = numerator / denominator;
  if (index + 1 >= input) return {input - 1};
  return {index, static_cast<double>(numerator % denominator) / static_cast<double>(denominator)};
}

}  // namespace

template <class Derived, class T, std::size_t Axes>
void Upsample<Derived, T, Axes>::setup(Setup<T>& s) const {
  const Shape& input = s.input(0);
  require_spatial(input, Axes);
  const bool nearest = options_.mode == "nearest";
  if (!nearest && options_.mode != "linear" && options_.mode != "bilinear") {
    throw Error("mode must be nearest, linear or bilinear, got '", options_.mode, "'");
  }
  if (nearest && options_.align_corners) throw Error("align_corners is not for the mode nearest");

  Shape output = input;
  for (std::size_t axis = 0; axis < Axes; ++axis) {
    const std::size_t factor = extent_along("factor", factor_, axis, Axes);
    if (input[axis + 1] != any) output[axis + 1] *= factor;
  }
  require_spatial(output, Axes);
  s.output(output);
  s.template local<Origins>().forget();
}

template <class Derived, class T, std::size_t Axes>
void Upsample<Derived, T, Axes>::forward(Forward<T>& c) const {
  const Shape output = c.output(0).shape();
  c.template local<Origins>().list(output, [&](std::size_t axis, std::size_t position) {
    const std::size_t from = c.input(0).shape()[axis + 1];
    const std::size_t to = output[axis + 1];
    return options_.mode == "nearest" ? kernels::Origin{position / (to / from)}
                                      : interpolated(position, from, to, options_.align_corners);
  });
  resample_forward(c);
}

template <class Derived, class T, std::size_t Axes>
void Upsample<Derived, T, Axes>::backward(Backward<T>& c) const {
  resample_backward(c);
}

template class Upsample<nn::Upsample1d<float>, float, 1>;
template class Upsample<nn::Upsample1d<double>, double, 1>;
template class Upsample<nn::Upsample2d<float>, float, 2>;
template class Upsample<nn::Upsample2d<double>, double, 2>;

}  // namespace tickgraph::detail
