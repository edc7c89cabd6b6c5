#include "tickgraph/modules/pool.hpp"

#include <algorithm>

#include "common.hpp"
#include "kernels/pool.hpp"
#include "spatial.hpp"

namespace tickgraph::detail {
namespace {

kernels::Window whole_window(const Shape& input) {
  const std::size_t axes = input.rank() - 2;
  kernels::Window window{.batch = input[0]};
  for (std::size_t axis = 0; axis < axes; ++axis) {
    axis_of(window, axis, axes) = {.input = input[axis + 1], .kernel = input[axis + 1]};
  }
  return window;
}

kernels::Window sliding_window(const nn::Extent& size, const nn::PoolOptions& options,
                               const Shape& input) {
  const nn::Extent& stride = options.stride.sizes().empty() ? size : options.stride;
  const Slide::Settings settings{"size", size, stride, options.dilation, options.padding};
  for (std::size_t axis = 0; axis < input.rank() - 2; ++axis) {
    const Slide slide(settings, axis, input.rank() - 2);
    if (std::max(slide.sides().before, slide.sides().after) < slide.span()) continue;
    throw Error("padding must be less than the ", slide.span(),
                " positions that a window spans, got ",
                tickgraph::to_string(options.padding.to_setting()));
  }
  return window_over(settings, input);
}

kernels::Divisor divisor_of(const nn::PoolOptions& options) {
  return options.count_padding ? kernels::Divisor::window : kernels::Divisor::inside;
}

}  // namespace

template <class Derived, class T, std::size_t Axes, Pooling Kind>
void Pool<Derived, T, Axes, Kind>::setup(Setup<T>& s) const {
  const Shape& input = s.input(0);
  require_spatial(input, Axes);
  if (is_global && std::ranges::count(input.axes(1, Axes + 1), 0) > 0)
    throw Error("there must be something to pool, got shape ", input);
  const auto window = is_global ? whole_window(input) : sliding_window(size_, options_, input);
  if (s.known() && window.taps() > max_extent) {
    throw Error("a window may have ", max_extent, " positions, got ", window.taps());
  }
  const Shape output = is_global ? Shape{input[0], input.back()} : shape_after(window, input);
  s.output(output);
  s.template local<kernels::Window>() = window;
  if (is_max && s.backward_follows()) s.template save<kernels::Winner<T>>(output.size());
}

template <class Derived, class T, std::size_t Axes, Pooling Kind>
void Pool<Derived, T, Axes, Kind>::forward(Forward<T>& c) const {
  const auto& window = c.template local<kernels::Window>();
  const auto x = c.input(0);
  if (x.size() == 0) return;
  if constexpr (is_max) {
    kernels::max_pool(window, x.shape().back(), x.data(), c.output(0).data(),
                      c.backward_follows() ? c.template saved<kernels::Winner<T>>() : nullptr);
  } else {
    kernels::average_pool(window, x.shape().back(), divisor_of(options_), x.data(),
                          c.output(0).data());
  }
}

template <class Derived, class T, std::size_t Axes, Pooling Kind>
void Pool<Derived, T, Axes, Kind>::backward(Backward<T>& c) const {
  const auto dx = c.input_grad(0);
  if (dx.size() == 0) return;
  const auto& window = c.template local<kernels::Window>();
  const T* dy = c.output_grad(0).data();
  if constexpr (is_max) {
    kernels::max_pool_backward(window, dx.shape().back(), c.template saved<kernels::Winner<T>>(),
                               dy, dx.data(), write_of(dx));
  } else {
    kernels::average_pool_backward(window, dx.shape().back(), divisor_of(options_), dy, dx.data(),
                                   write_of(dx));
  }
}

template <class Derived, class T, std::size_t Axes, Pooling Kind>
double Pool<Derived, T, Axes, Kind>::operations(const Forward<T>& c) const {
  return static_cast<double>(c.output(0).size()) *
         static_cast<double>(c.template local<kernels::Window>().taps());
}

template class Pool<nn::MaxPool1d<float>, float, 1, Pooling::max>;
template class Pool<nn::MaxPool1d<double>, double, 1, Pooling::max>;
template class Pool<nn::MaxPool2d<float>, float, 2, Pooling::max>;
template class Pool<nn::MaxPool2d<double>, double, 2, Pooling::max>;
template class Pool<nn::AveragePool1d<float>, float, 1, Pooling::average>;
template class Pool<nn::AveragePool1d<double>, double, 1, Pooling::average>;
template class Pool<nn::AveragePool2d<float>, float, 2, Pooling::average>;
template class Pool<nn::AveragePool2d<double>, double, 2, Pooling::average>;
template class Pool<nn::GlobalMaxPool1d<float>, float, 1, Pooling::global_max>;
template class Pool<nn::GlobalMaxPool1d<double>, double, 1, Pooling::global_max>;
template class Pool<nn::GlobalMaxPool2d<float>, float, 2, Pooling::global_max>;
template class Pool<nn::GlobalMaxPool2d<double>, double, 2, Pooling::global_max>;
template class Pool<nn::GlobalAveragePool1d<float>, float, 1, Pooling::global_average>;
template class Pool<nn::GlobalAveragePool1d<double>, double, 1, Pooling::global_average>;
template class Pool<nn::GlobalAveragePool2d<float>, float, 2, Pooling::global_average>;
template class Pool<nn::GlobalAveragePool2d<double>, double, 2, Pooling::global_average>;

}  // namespace tickgraph::detail
