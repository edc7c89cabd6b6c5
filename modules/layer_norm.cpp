#include "tickgraph/modules/layer_norm.hpp"

#include "common.hpp"
#include "kernels/layer_norm.hpp"
#include "kernels/reduce.hpp"
#include "ranges.hpp"
#include "wanted.hpp"

namespace tickgraph::nn {
namespace {

template <class T>
kernels::LayerNorm<T> norm_of(const Context<T>& c, const Parameter<T>& scale) {
  const auto x = c.input(0);
  const std::size_t columns = c.value(scale).size();
  return {x.size() / columns, columns, x.data(), c.value(scale).data(), c.saved()};
}

}  // namespace

template <class T>
LayerNorm<T>::LayerNorm(const LayerNormOptions& options)
    : Module<LayerNorm, T>(options.name), options_(options) {}

template <class T>
void LayerNorm<T>::setup(Setup<T>& s) const {
  const Shape& shape = s.input(0);
  detail::require_not_negative("epsilon", options_.epsilon);
  const std::size_t first = shape.axis(options_.first_axis);
  const Shape sample = shape.axes(first, shape.rank());
  if (scale_.ready() && !scale_.shape().matches(sample)) {
    throw Error("the normalized axes must be ", scale_.shape(), ", got shape ", shape);
  }
  if (sample.size() == 0 || (!sample.known() && !scale_.ready())) {
    throw Error("the normalized axes must have fixed sizes of at least 1, got shape ", shape);
  }
  s.parameter(scale_, sample, options_.scale_initializer);
  s.parameter(offset_, sample, options_.offset_initializer);
  s.output(shape);
  if (s.known()) s.save(2 * detail::size_of_axes(shape, 0, first));
}

template <class T>
void LayerNorm<T>::forward(Forward<T>& c) const {
  kernels::layer_norm(norm_of(c, scale_), c.value(offset_).data(), options_.epsilon,
                      c.output(0).data());
}

template <class T>
void LayerNorm<T>::backward(Backward<T>& c) const {
  const kernels::LayerNorm<T> norm = norm_of(c, scale_);
  const T* dy = c.output_grad(0).data();
  kernels::layer_norm_backward(norm, dy, detail::wanted(c.input_grad(0)),
                               detail::wanted(c.grad(scale_)));
  if (const auto doffset = c.grad(offset_)) {
    kernels::column_sums(dy, norm.rows, norm.columns, doffset.data(), detail::write_of(doffset));
  }
}

template class LayerNorm<float>;
template class LayerNorm<double>;

}  // namespace tickgraph::nn
