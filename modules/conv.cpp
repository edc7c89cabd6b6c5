#include "tickgraph/modules/conv.hpp"

#include <utility>

#include "common.hpp"
#include "convolution_plan.hpp"
#include "core/buffer.hpp"
#include "fused_activation.hpp"
#include "kernels/reduce.hpp"
#include "spatial.hpp"
#include "tickgraph/kernels/machine.hpp"

namespace tickgraph::detail {
namespace {

/// The output's shape in a transposed convolution, but for the channels: the input's shape in the
/// convolution of which it is the adjoint.
Shape transposed_shape(const Slide::Settings& settings, const nn::Extent& wanted,
                       const Shape& input) {
  const std::size_t axes = input.rank() - 2;
  Shape output = input;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const Slide slide(settings, axis, axes);
    std::size_t& size = output[axis + 1];
    if (wanted.sizes().empty()) {
      size = slide.input_for(input[axis + 1]);
      if (size == 0 && input[axis + 1] != 0)
        throw Error("the padding leaves no output, got shape ", input);
      continue;
    }
    size = extent_along("output_size", wanted, axis, axes);
    if (const std::size_t back = slide.over(size).output; !matches(back, input[axis + 1])) {
      throw Error("an output_size of ", size, " needs a size of ", back, " in axis ", axis + 1,
                  ", got shape ", input);
    }
  }
  return output;
}

constexpr kernels::Direction direction_of(bool transposed) {
  return transposed ? kernels::Direction::transposed : kernels::Direction::forward;
}

/// The values of scratch that come before the kernels' own, which must stay aligned.
std::size_t gradient_room(const FusedActivation& activation, std::size_t size) {
  return round_up(activation.scratch_size(size), 16);
}

}  // namespace

template <class Derived, class T, std::size_t Axes, bool Transposed>
Conv<Derived, T, Axes, Transposed>::Conv(Size filters, nn::Extent kernel,
                                         const nn::ConvOptions& options)
    : Module<Derived, T>(options.name),
      filters_(filters),
      kernel_(std::move(kernel)),
      options_(options) {}

template <class Derived, class T, std::size_t Axes, bool Transposed>
const Parameter<T>& Conv<Derived, T, Axes, Transposed>::bias() const {
  if (options_.bias) return bias_;
  throw Error(place_of(*this), ": it was made without a bias");
}

template <class Derived, class T, std::size_t Axes, bool Transposed>
std::size_t Conv<Derived, T, Axes, Transposed>::input_channels(const Shape& input) const {
  const std::size_t groups = options_.groups;
  require_positive("filters", filters_);
  require_positive("groups", groups);
  if (filters_ % groups != 0) {
    throw Error("filters must be a multiple of the ", groups, " groups, got ", filters_);
  }
  std::size_t channels = input.back();
  if (weight_.ready() && weight_.shape().rank() == Axes + 2) {
    const std::size_t fixed = Transposed ? weight_.shape().back() : weight_.shape()[Axes] * groups;
    if (!matches(channels, fixed))
      throw Error("the channels must be ", fixed, ", got shape ", input);
    channels = fixed;
  }
  if (channels == any || channels == 0) {
    throw Error("the channels must be a fixed number of at least 1, got shape ", input);
  }
  if (channels % groups != 0) {
    throw Error("the channels must be a multiple of the ", groups, " groups, got shape ", input);
  }
  return channels;
}

template <class Derived, class T, std::size_t Axes, bool Transposed>
void Conv<Derived, T, Axes, Transposed>::setup(Setup<T>& s) const {
  const Shape& input = s.input(0);
  require_spatial(input, Axes);
  if (!Transposed && !options_.output_size.sizes().empty()) {
    throw Error("output_size is for transposed convolutions");
  }
  const Slide::Settings sliding{"kernel", kernel_, options_.stride, options_.dilation,
                                options_.padding};
  kernels::Convolution convolution{.inputs = input_channels(input),
                                   .outputs = filters_,
                                   .groups = options_.groups,
                                   .threads = static_cast<std::size_t>(threads())};
  Shape output;
  if constexpr (Transposed) {
    std::swap(convolution.inputs, convolution.outputs);
    output = transposed_shape(sliding, options_.output_size, input);
    convolution.window = window_over(sliding, output, Transposed);
  } else {
    convolution.window = window_over(sliding, input);
    output = shape_after(convolution.window, input);
  }
  output.back() = filters_;
  s.output(output);

  const Shape weight{convolution.window.rows.kernel, convolution.window.columns.kernel,
                     convolution.inputs / convolution.groups, convolution.outputs};
  s.parameter(weight_, weight.axes(2 - Axes, 4), options_.weight_initializer);
  if (options_.bias) s.parameter(bias_, {filters_}, options_.bias_initializer);
  if (!s.known()) return;

  const std::size_t bytes = ConvolutionPlan::make(s, convolution, direction_of(Transposed));
  const FusedActivation activation(options_.activation, s.backward_follows());
  s.save(activation.saved_size(output.size()));
  s.scratch(gradient_room(activation, output.size()) + kernels::divide_up(bytes, sizeof(T)));
}

template <class Derived, class T, std::size_t Axes, bool Transposed>
void Conv<Derived, T, Axes, Transposed>::forward(Forward<T>& c) const {
  const auto y = c.output(0);
  if (y.size() == 0) return;
  const FusedActivation activation(options_.activation, c.backward_follows());
  ConvolutionPlan::run<T>(c, direction_of(Transposed), c.value(weight_).data(),
                          activation.target(c.saved(), y.data()),
                          {.write = write_of(c),
                           .bias = options_.bias ? c.value(bias_).data() : nullptr,
                           .activation = activation.in_store()});
  activation.finish(c.saved(), y.data(), y.size());
}

template <class Derived, class T, std::size_t Axes, bool Transposed>
void Conv<Derived, T, Axes, Transposed>::backward(Backward<T>& c) const {
  const auto& convolution = c.template local<ConvolutionPlan>().convolution;
  const T* x = c.input(0).data();
  const auto y = c.output(0);
  const FusedActivation activation(options_.activation);
  const T* dz =
      activation.backward(c.saved(), y.data(), c.output_grad(0).data(), c.scratch(), y.size());
  auto* scratch = c.template scratch<std::byte>() + gradient_room(activation, y.size()) * sizeof(T);

  if (const auto db = options_.bias ? c.grad(bias_) : Gradient<T>()) {
    kernels::column_sums(dz, rows_of(y.shape()), filters_, db.data(), write_of(db));
  }
  if (const auto dw = c.grad(weight_)) {
    kernels::convolution_weight_gradient(convolution, Transposed ? dz : x, Transposed ? x : dz,
                                         dw.data(), write_of(dw), scratch);
  }
  if (const auto dx = c.input_grad(0)) {
    const auto adjoint = Transposed ? kernels::convolve<T> : kernels::convolve_transposed<T>;
    adjoint(convolution, dz, c.value(weight_).data(), dx.data(), {.write = write_of(dx)}, scratch,
            nullptr);
  }
}

template <class Derived, class T, std::size_t Axes, bool Transposed>
double Conv<Derived, T, Axes, Transposed>::operations(const Forward<T>& c) const {
  return 2 * c.template local<ConvolutionPlan>().convolution.multiply_adds();
}

template class Conv<nn::Conv1d<float>, float, 1, false>;
template class Conv<nn::Conv1d<double>, double, 1, false>;
template class Conv<nn::Conv2d<float>, float, 2, false>;
template class Conv<nn::Conv2d<double>, double, 2, false>;
template class Conv<nn::ConvTranspose1d<float>, float, 1, true>;
template class Conv<nn::ConvTranspose1d<double>, double, 1, true>;
template class Conv<nn::ConvTranspose2d<float>, float, 2, true>;
template class Conv<nn::ConvTranspose2d<double>, double, 2, true>;

}  // namespace tickgraph::detail
