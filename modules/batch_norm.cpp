#include "tickgraph/modules/batch_norm.hpp"

#include <algorithm>

#include "common.hpp"
#include "core/row_use.hpp"
#include "fused_activation.hpp"
#include "kernels/batch_norm.hpp"
#include "ranges.hpp"
#include "wanted.hpp"

namespace tickgraph::nn {
namespace {

using detail::FusedActivation;
using detail::wanted;

kernels::Channels channels_of(const Shape& shape, int axis) {
  const detail::AroundAxis around(shape, axis);
  return {around.blocks, around.size, around.run};
}

/// The kernel passes a gradient through a ReLU by itself.
bool is_relu(const FusedActivation& activation) {
  return activation.in_store().kind == kernels::Function::relu;
}

/// A node's memory: the moments that forward used and the activation's values are saved, and the
/// activation's scratch follows the kernel's.
template <class T>
struct Memory {
  Memory(const Context<T>& c, int axis)
      : channels(channels_of(c.input(0).shape(), axis)),
        mean(c.saved()),
        variance(mean + channels.count),
        z(variance + channels.count),
        scratch(c.template scratch<double>()),
        dz(reinterpret_cast<T*>(scratch + kernels::batch_norm_scratch(channels))) {}

  static void request(Setup<T>& s, const kernels::Channels& channels,
                      const FusedActivation& activation) {
    const std::size_t dz_size = is_relu(activation) ? 0 : activation.scratch_size(channels.size());
    s.save(2 * channels.count + activation.saved_size(channels.size()));
    s.scratch(kernels::batch_norm_scratch(channels) * (sizeof(double) / sizeof(T)) + dz_size);
  }

  kernels::BatchNorm<T> norm(View<const T> scale, View<const T> offset, double epsilon) const {
    return {channels, mean, variance, scale.data(), offset.data(), static_cast<T>(epsilon),
            scratch};
  }

  kernels::Channels channels;
  T* mean;
  T* variance;
  T* z;
  double* scratch;
  T* dz;
};

/// running = momentum running + (1 - momentum) correction batch. A null view is empty.
template <class T>
void blend(View<T> running, double momentum, const T* batch, double correction = 1) {
  const double share = (1 - momentum) * correction;
  for (std::size_t i = 0; i < running.size(); ++i) {
    running[i] = static_cast<T>(momentum * running[i] + share * batch[i]);
  }
}

}  // namespace

template <class T>
BatchNorm<T>::BatchNorm(const BatchNormOptions& options)
    : Module<BatchNorm, T>(options.name), options_(options) {}

template <class T>
void BatchNorm<T>::setup(Setup<T>& s) const {
  const Shape& shape = s.input(0);
  detail::require_fraction("momentum", options_.momentum);
  detail::require_not_negative("epsilon", options_.epsilon);
  const std::size_t count = shape[shape.axis(options_.axis)];
  if (scale_.ready() && scale_.shape().rank() == 1) {
    if (const std::size_t fixed = scale_.shape()[0]; !matches(count, fixed)) {
      throw Error("axis ", options_.axis, " must have size ", fixed, ", got shape ", shape);
    }
  } else if (count == any || count == 0) {
    throw Error("axis ", options_.axis, " must have a fixed size of at least 1, got shape ", shape);
  }
  s.parameter(scale_, {count}, options_.scale_initializer);
  s.parameter(offset_, {count}, options_.offset_initializer);
  s.statistic(running_mean_, {count}, options_.mean_initializer);
  s.statistic(running_variance_, {count}, options_.variance_initializer);
  s.output(shape);
  if (!s.known()) return;
  Memory<T>::request(s, channels_of(shape, options_.axis),
                     FusedActivation(options_.activation, s.backward_follows()));
}

template <class T>
void BatchNorm<T>::forward(Forward<T>& c) const {
  const auto x = c.input(0);
  const auto y = c.output(0);
  const Memory<T> memory(c, options_.axis);
  const auto samples = static_cast<double>(memory.channels.samples());
  const bool from_batch = c.training() && samples > 0;
  if (from_batch) {
    kernels::channel_moments(memory.channels, x.data(), memory.mean, memory.variance,
                             memory.scratch);
  } else if (c.training()) {
    std::fill_n(memory.mean, 2 * memory.channels.count, T{1});  // Any finite moments will do.
  } else {
    std::ranges::copy(c.value(running_mean_), memory.mean);
    std::ranges::copy(c.value(running_variance_), memory.variance);
  }

  const FusedActivation activation(options_.activation, c.backward_follows());
  kernels::batch_norm(memory.norm(c.value(scale_), c.value(offset_), options_.epsilon),
                      activation.in_store(), x.data(), activation.target(memory.z, y.data()));
  activation.finish(memory.z, y.data(), y.size());

  // Last, so that a user's activation that throws leaves the statistics as they were.
  if (!from_batch) return;
  blend(c.update(running_mean_), options_.momentum, memory.mean);
  if (options_.unbiased && samples == 1) return;
  blend(c.update(running_variance_), options_.momentum, memory.variance,
        options_.unbiased ? samples / (samples - 1) : 1);
}

template <class T>
void BatchNorm<T>::backward(Backward<T>& c) const {
  const auto y = c.output(0);
  const Memory<T> memory(c, options_.axis);
  const FusedActivation activation(options_.activation);
  const T* dy = c.output_grad(0).data();
  if (!is_relu(activation)) dy = activation.backward(memory.z, y.data(), dy, memory.dz, y.size());
  kernels::batch_norm_backward<T>(memory.norm(c.value(scale_), c.value(offset_), options_.epsilon),
                                  c.input(0).data(),
                                  {.dy = dy,
                                   .rectified = is_relu(activation),
                                   .own_moments = c.training(),
                                   .dx = wanted(c.input_grad(0)),
                                   .dscale = wanted(c.grad(scale_)),
                                   .doffset = wanted(c.grad(offset_))});
}

template <class T>
void BatchNorm<T>::describe_rows(detail::RowUse& use) const {
  if (!use.training && use.inputs[0].axis(options_.axis) != 0)
    use.kind = detail::RowUse::Kind::each;
}

template class BatchNorm<float>;
template class BatchNorm<double>;

}  // namespace tickgraph::nn
