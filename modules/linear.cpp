#include "tickgraph/modules/linear.hpp"

#include "common.hpp"
#include "convolution_plan.hpp"
#include "fused_activation.hpp"
#include "kernels/product.hpp"
#include "tickgraph/kernels/arithmetic.hpp"
#include "tickgraph/kernels/machine.hpp"

namespace tickgraph::nn {

using detail::ConvolutionPlan;
using detail::FusedActivation;
using detail::write_of;

namespace {

/// Many rows times a large weight that does not train are quickest as a convolution with a kernel
/// of 1, which packs the weight once and not in every call.
template <class T>
bool is_worth_packing(std::size_t outputs, std::size_t in, std::size_t units) {
  constexpr std::size_t least_rows = 16;
  constexpr std::size_t least_bytes = std::size_t{128} * 1024;
  return outputs >= least_rows * units && in * units * sizeof(T) >= least_bytes;
}

}  // namespace

template <class T>
Linear<T>::Linear(Size units, const LinearOptions& options)
    : Module<Linear, T>(options.name),
      units_(units),
      has_bias_(options.bias),
      transposed_(options.transposed),
      activation_(options.activation),
      weight_initializer_(options.weight_initializer),
      bias_initializer_(options.bias_initializer) {}

template <class T>
const Parameter<T>& Linear<T>::bias() const {
  if (has_bias_) return bias_;
  throw Error(detail::place_of(*this), ": it was made without a bias");
}

template <class T>
void Linear<T>::setup(Setup<T>& s) const {
  Shape shape = s.input(0);
  detail::require_positive("units", units_);
  detail::require_an_axis(shape);
  const std::size_t in = shape.back();
  if (weight_.ready() && weight_.shape().rank() == 2) {
    const std::size_t fixed = weight_.shape()[transposed_ ? 1 : 0];
    if (!matches(in, fixed)) {
      const bool borrowed = weight_.name() != this->name() + ".weight" && !weight_.name().empty();
      const bool fits_turned = borrowed && weight_.shape()[transposed_ ? 0 : 1] == in;
      throw Error(
          "the last axis must be ", fixed, ", got shape ", shape,
          fits_turned ? "; the weight '" + weight_.name() + "' would fit `transposed`" : "");
    }
  } else if (in == any || in == 0) {
    throw Error("the last axis must have a fixed size of at least 1, got shape ", shape);
  }
  s.parameter(weight_, transposed_ ? Shape{units_, in} : Shape{in, units_}, weight_initializer_);
  if (has_bias_) s.parameter(bias_, {units_}, bias_initializer_);

  shape.back() = units_;
  s.output(shape);
  if (!s.backward_follows() && !transposed_ && s.known() &&
      is_worth_packing<T>(shape.size(), in, units_)) {
    const std::size_t rows = shape.size() / units_;
    const kernels::Convolution product{.window = {.columns = {.input = rows, .output = rows}},
                                       .inputs = in,
                                       .outputs = units_,
                                       .threads = static_cast<std::size_t>(threads())};
    s.template scratch<std::byte>(ConvolutionPlan::make(s, product, kernels::Direction::forward));
    return;
  }
  const FusedActivation activation(activation_, s.backward_follows());
  s.save(activation.saved_size(shape.size()));
  s.scratch(activation.scratch_size(shape.size()));
}

template <class T>
void Linear<T>::forward(Forward<T>& c) const {
  if (!is_one_row(c) || !FusedActivation(activation_).is_identity()) return forward_in_general(c);
  multiply_one_row(c, c.output(0).data());
}

template <class T>
inline bool Linear<T>::is_one_row(const Forward<T>& c) const {
  return c.output(0).size() == units_ && !transposed_ && c.input_count() == 1 &&
         c.value(weight_).size() * sizeof(T) <= kernels::short_row_bytes;
}

template <class T>
inline void Linear<T>::multiply_one_row(const Forward<T>& c, T* z) const {
  kernels::multiply_one_row(c.input(0).data(), c.value(weight_).data(),
                            has_bias_ ? c.value(bias_).data() : nullptr, z, c.input(0).size(),
                            units_);
}

template <class T>
void Linear<T>::forward_in_general(Forward<T>& c) const {
  const auto x = c.input(0);
  const auto y = c.output(0);
  const auto w = c.value(weight_);
  const FusedActivation activation(activation_, c.backward_follows());
  if (is_one_row(c)) {
    T* z = activation.target(c.saved(), y.data());
    multiply_one_row(c, z);
    return activation.apply(z, y.data(), y.size());
  }
  const View<const T> bias = has_bias_ ? c.value(bias_) : View<const T>();
  if (!c.backward_follows() && !transposed_ &&
      is_worth_packing<T>(y.size(), x.shape().back(), units_)) {
    ConvolutionPlan::run<T>(c, kernels::Direction::forward, w.data(), y.data(),
                            {write_of(c), bias.data(), activation.in_store()});
  } else {
    kernels::multiply<T>(x, w, {activation.target(c.saved(), y.data()), y.shape(), y.size()},
                         {.transpose_b = transposed_,
                          .write = write_of(c),
                          .bias = bias,
                          .activation = activation.in_store()});
  }
  activation.finish(c.saved(), y.data(), y.size());
}

template <class T>
void Linear<T>::backward(Backward<T>& c) const {
  const auto x = c.input(0);
  const auto y = c.output(0);
  const auto w = c.value(weight_);
  const View<const T> dz(
      FusedActivation(activation_)
          .backward(c.saved(), y.data(), c.output_grad(0).data(), c.scratch(), y.size()),
      y.shape(), y.size());
  if (const auto dx = c.input_grad(0))
    kernels::multiply(dz, w, dx, {.transpose_b = !transposed_, .write = write_of(dx)});
  if (const auto dw = c.grad(weight_)) {
    kernels::multiply(transposed_ ? dz : x, transposed_ ? x : dz, dw,
                      {.transpose_a = true, .write = write_of(dw)});
  }
  if (const auto db = has_bias_ ? c.grad(bias_) : Gradient<T>())
    kernels::column_sums(dz, db, write_of(db));
}

template <class T>
double Linear<T>::operations(const Forward<T>& c) const {
  return 2.0 * static_cast<double>(c.input(0).size()) * static_cast<double>(units_);
}

template class Linear<float>;
template class Linear<double>;

}  // namespace tickgraph::nn
