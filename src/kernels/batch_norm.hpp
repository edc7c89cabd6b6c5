#pragma once

#include "kernels/common.hpp"
#include "kernels/function.hpp"
#include "kernels/wanted.hpp"

/// Batch normalization. Results do not depend on the number of threads.
namespace tickgraph::kernels {

/// An array seen as [outer, count, inner], whose middle axis holds the channels.
struct Channels {
  std::size_t outer = 0;
  std::size_t count = 0;
  std::size_t inner = 1;

  [[nodiscard]] std::size_t samples() const { return outer * inner; }
  [[nodiscard]] std::size_t size() const { return samples() * count; }
};

/// How many doubles of scratch the functions below need.
std::size_t batch_norm_scratch(const Channels& channels);

/// Each channel's mean and biased variance, accurate however far the mean is from zero. There must
/// be at least one sample.
template <class T>
void channel_moments(const Channels& channels, const T* x, T* mean, T* variance, double* scratch);

/// z = (x - mean) / sqrt(variance + epsilon) scale + offset, with a value of each for a channel.
template <class T>
struct BatchNorm {
  Channels channels{};
  const T* mean = nullptr;
  const T* variance = nullptr;
  const T* scale = nullptr;
  const T* offset = nullptr;
  T epsilon = 0;
  double* scratch = nullptr;
};

/// y = activation(z). `y` may be `x`.
template <class T>
void batch_norm(const BatchNorm<T>& norm, const Function& activation, const T* x, T* y);

template <class T>
struct BatchNormGradients {
  const T* dy = nullptr;
  bool rectified = false;    ///< y is relu(z), not z
  bool own_moments = false;  ///< the mean and variance are those of x, and so depend on it
  Wanted<T> dx{};
  Wanted<T> dscale{};
  Wanted<T> doffset{};
};

template <class T>
void batch_norm_backward(const BatchNorm<T>& norm, const T* x,
                         const BatchNormGradients<T>& gradients);

}  // namespace tickgraph::kernels
