#pragma once

#include <cstddef>
#include <string>

#include "tickgraph/core/module.hpp"
#include "tickgraph/modules/activation.hpp"
#include "tickgraph/modules/window.hpp"

namespace tickgraph::nn {

struct ConvOptions {
  std::string name = {};
  Activation activation = {};
  Extent stride = 1;
  Padding padding = "same";
  Extent dilation = 1;  ///< The distance between the kernel's taps.
  Size groups = 1;      ///< Each group of filters sees its own share of the input's channels.
  bool bias = true;
  Initializer weight_initializer = {};
  Initializer bias_initializer = "zeros";
  Extent output_size = {};  ///< For a transposed convolution alone.
};

}  // namespace tickgraph::nn

namespace tickgraph::detail {

/// What the four convolutions share.
template <class Derived, class T, std::size_t Axes, bool Transposed>
class Conv : public Module<Derived, T> {
 public:
  static constexpr std::size_t input_count = 1;
  static constexpr bool stores_gradients = true;

  const Parameter<T>& weight() const { return weight_; }

  /// Throws if it has none.
  const Parameter<T>& bias() const;

  /// Each makes the two parameters one, with the values of `other`; see `Weight::tie`.
  void tie_weight(const Parameter<T>& other) const { weight().tie(other); }
  void tie_bias(const Parameter<T>& other) const { bias().tie(other); }

  void parameters(auto&& visit) {
    visit("weight", weight_);
    if (options_.bias) visit("bias", bias_);
  }
  void settings(auto&& visit) {
    visit("filters", filters_);
    visit("kernel", kernel_);
    visit("activation", options_.activation);
    visit("stride", options_.stride);
    visit("padding", options_.padding);
    visit("dilation", options_.dilation);
    visit("groups", options_.groups);
    visit("bias", options_.bias);
    visit("weight_initializer", options_.weight_initializer);
    visit("bias_initializer", options_.bias_initializer);
    if constexpr (Transposed) visit("output_size", options_.output_size);
  }

  bool row_wise(std::size_t rank) const { return rank >= 3; }
  void setup(Setup<T>& s) const;
  void forward(Forward<T>& c) const;
  void backward(Backward<T>& c) const;
  double operations(const Forward<T>& c) const;

 protected:
  Conv(Size filters, nn::Extent kernel, const nn::ConvOptions& options);

 private:
  std::size_t input_channels(const Shape& input) const;

  Size filters_;
  nn::Extent kernel_;
  nn::ConvOptions options_;
  Parameter<T> weight_;
  Parameter<T> bias_;
};

}  // namespace tickgraph::detail

namespace tickgraph::nn {

/// Slides filters over images: y = activation(x * W + b). The kernel is not flipped.
///
/// Takes [batch, height, width, in] and gives [batch, height', width', filters]. W is
/// [kernel height, kernel width, in / groups, filters]; `in` is fixed by the first input. With
/// as many groups and filters as input channels, it is a depthwise convolution.
template <class T = float>
class Conv2d : public detail::Conv<Conv2d<T>, T, 2, false> {
 public:
  static constexpr auto type = "Conv2d";

  Conv2d() : Conv2d(1, 1) {}
  Conv2d(Size filters, const Extent& kernel, const ConvOptions& options = {})
      : Conv2d::Conv(filters, kernel, options) {}
};

/// `Conv2d` for sequences of [batch, time, in]. W is [kernel, in / groups, filters].
template <class T = float>
class Conv1d : public detail::Conv<Conv1d<T>, T, 1, false> {
 public:
  static constexpr auto type = "Conv1d";

  Conv1d() : Conv1d(1, 1) {}
  Conv1d(Size filters, Size kernel, const ConvOptions& options = {})
      : Conv1d::Conv(filters, kernel, options) {}
};

/// The adjoint of the `Conv2d` with the same weight and options, then a bias and an activation.
///
/// Takes [batch, height, width, in] and gives [batch, height', width', filters]. W is
/// [kernel height, kernel width, filters / groups, in]. For a kernel that spans k positions, a
/// size n becomes:
///
///     "same"       n stride
///     "valid"      n stride + max(k - stride, 0)
///     numbers      (n - 1) stride + k - before - after
///
/// `output_size` chooses another of the sizes that the `Conv2d` would bring to n.
template <class T = float>
class ConvTranspose2d : public detail::Conv<ConvTranspose2d<T>, T, 2, true> {
 public:
  static constexpr auto type = "ConvTranspose2d";

  ConvTranspose2d() : ConvTranspose2d(1, 1) {}
  ConvTranspose2d(Size filters, const Extent& kernel, const ConvOptions& options = {})
      : ConvTranspose2d::Conv(filters, kernel, options) {}
};

/// `ConvTranspose2d` for sequences of [batch, time, in]. W is [kernel, filters / groups, in].
template <class T = float>
class ConvTranspose1d : public detail::Conv<ConvTranspose1d<T>, T, 1, true> {
 public:
  static constexpr auto type = "ConvTranspose1d";

  ConvTranspose1d() : ConvTranspose1d(1, 1) {}
  ConvTranspose1d(Size filters, Size kernel, const ConvOptions& options = {})
      : ConvTranspose1d::Conv(filters, kernel, options) {}
};

}  // namespace tickgraph::nn
