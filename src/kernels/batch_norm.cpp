#include "kernels/batch_norm.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/dispatch.hpp"
#include "kernels/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/batch_norm.cpp"
#include <hwy/foreach_target.h>

#include "kernels/channels-inl.hpp"
#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {
namespace {

template <class T>
void compute_gains(const BatchNorm<T>& norm, T* gain) {
  for_each_vector<T>(norm.channels.count, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    const auto deviation = hn::Sqrt(hn::Add(load(norm.variance + i, count), splat(norm.epsilon)));
    store(hn::Div(load(norm.scale + i, count), deviation), gain + i, count);
  });
}

template <class T>
void add_deviations(Channels channels, const T* x, const T* centre, double* sums) {
  add_channel_sums<T>(channels, sums, [=](std::size_t i, auto count, auto of) TICKGRAPH_LAMBDA {
    const auto deviation = hn::Sub(load(x + i, count), of(centre));
    return Factors<T>{deviation, deviation};
  });
}

/// The step from x - mean to z, and the gradient back through a ReLU after it. Working z out
/// again costs less than reading y from memory.
template <class T>
struct Affine {
  const T* gain;
  const T* offset;
  bool rectified;

  template <class Of>
  HWY_INLINE Vector<T> z(Vector<T> centred, Of of) const {
    return hn::MulAdd(centred, of(gain), of(offset));
  }
  template <class Of>
  HWY_INLINE Vector<T> dz(Vector<T> centred, Vector<T> dy, Of of) const {
    return rectified ? hn::IfThenZeroElse(hn::Le(z(centred, of), zeros<T>()), dy) : dy;
  }
};

template <class T>
void normalize(Channels channels, const T* x, const T* mean, Affine<T> affine, T* y) {
  for_each_in_channels<T>(channels, [=](std::size_t i, auto count, auto of) TICKGRAPH_LAMBDA {
    const auto z = affine.z(hn::Sub(load(x + i, count), of(mean)), of);
    store(affine.rectified ? at_least(z, zeros<T>()) : z, y + i, count);
  });
}

template <class T>
void add_gradient_sums(Channels channels, const T* x, const T* mean, Affine<T> affine, const T* dy,
                       double* sums) {
  add_channel_sums<T>(channels, sums, [=](std::size_t i, auto count, auto of) TICKGRAPH_LAMBDA {
    const auto centred = hn::Sub(load(x + i, count), of(mean));
    return Factors<T>{affine.dz(centred, load(dy + i, count), of), centred};
  });
}

/// dx = gain dz + slope (x - mean) + level, or just the first term if `slope` is null.
template <class T>
void input_gradient(Channels channels, const T* x, const T* mean, Affine<T> affine, const T* dy,
                    const T* slope, const T* level, Wanted<T> dx) {
  for_each_in_channels<T>(channels, [=](std::size_t i, auto count, auto of) TICKGRAPH_LAMBDA {
    const auto centred = hn::Sub(load(x + i, count), of(mean));
    const auto dz = affine.dz(centred, load(dy + i, count), of);
    const auto rest = slope != nullptr ? hn::MulAdd(centred, of(slope), of(level)) : zeros<T>();
    put(dx.write, hn::MulAdd(dz, of(affine.gain), rest), dx.data + i, count);
  });
}

}  // namespace
}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {
namespace {

/// Scratch starts with a gain, a slope and a level for each channel. The slices' sums follow.
constexpr std::size_t coefficients = 3;

/// Each slice of the outer axis has sums of its own, whichever thread takes it.
std::size_t slice_count(const Channels& channels) {
  constexpr std::size_t most = 64;
  constexpr std::size_t least_rows = 32;
  const std::size_t rows = channels.inner == 1 ? channels.outer / least_rows : channels.outer;
  return std::max<std::size_t>(1, std::min({most, rows, channels.size() / values_per_thread}));
}

/// Calls `body(slice, offset of its first value, its index)` for each slice.
template <class Body>
void for_each_slice(const Channels& channels, const Body& body) {
  const std::size_t slices = slice_count(channels);
  parallel_for(slices, 1, [&](Part part) {
    for (std::size_t index = part.begin; index < part.end; ++index) {
      const std::size_t begin = channels.outer * index / slices;
      const std::size_t end = channels.outer * (index + 1) / slices;
      body(Channels{end - begin, channels.count, channels.inner},
           begin * channels.count * channels.inner, index);
    }
  });
}

/// The two sums of each channel, to which `add(slice, offset, sums)` adds a slice's share.
template <class Add>
const double* sum_slices(const Channels& channels, double* scratch, const Add& add) {
  double* const sums = scratch + coefficients * channels.count;
  const std::size_t width = 2 * channels.count;
  for_each_slice(channels, [&](Channels slice, std::size_t offset, std::size_t index) {
    std::fill_n(sums + index * width, width, 0.0);
    add(slice, offset, sums + index * width);
  });
  const std::size_t slices = slice_count(channels);
  for (std::size_t index = 1; index < slices; ++index) {
    for (std::size_t i = 0; i < width; ++i) sums[i] += sums[index * width + i];
  }
  return sums;
}

/// Finds the moments in one pass, from deviations about a guess that `mean` holds. Returns whether
/// every guess was near enough to cost the variance no more than about two bits.
template <class T>
bool refine_moments(const Channels& channels, const T* x, T* mean, T* variance, double* scratch) {
  const double* sums = sum_slices(channels, scratch, [&](Channels slice, auto offset, double* to) {
    TICKGRAPH_DISPATCH(add_deviations(slice, x + offset, mean, to));
  });
  const double share = 1 / static_cast<double>(channels.samples());
  bool near = true;
  for (std::size_t i = 0; i < channels.count; ++i) {
    const double error = sums[i] * share;
    const double spread = std::max(sums[channels.count + i] * share - error * error, 0.0);
    mean[i] = static_cast<T>(mean[i] + error);
    variance[i] = static_cast<T>(spread);
    if (error * error > 4 * spread) near = false;
  }
  return near;
}

template <class T>
T* gains_in_scratch(const BatchNorm<T>& norm) {
  T* const gain = reinterpret_cast<T*>(norm.scratch);
  [&] { TICKGRAPH_DISPATCH(compute_gains(norm, gain)); }();
  return gain;
}

}  // namespace

std::size_t batch_norm_scratch(const Channels& channels) {
  return (coefficients + 2 * slice_count(channels)) * channels.count;
}

template <class T>
void channel_moments(const Channels& channels, const T* x, T* mean, T* variance, double* scratch) {
  for (std::size_t i = 0; i < channels.count; ++i) mean[i] = x[i * channels.inner];
  // The first few samples nearly always give a guess that is good enough.
  const std::size_t few = std::min(channels.outer, divide_up(16, channels.inner));
  refine_moments(Channels{few, channels.count, channels.inner}, x, mean, variance, scratch);
  if (!refine_moments(channels, x, mean, variance, scratch)) {
    refine_moments(channels, x, mean, variance, scratch);
  }
}
TICKGRAPH_INSTANTIATE(channel_moments);

template <class T>
void batch_norm(const BatchNorm<T>& norm, const Function& activation, const T* x, T* y) {
  const T* gain = gains_in_scratch(norm);
  const bool rectified = activation.kind == Function::relu;
  for_each_slice(norm.channels, [&](Channels slice, std::size_t i, std::size_t /*index*/) {
    [&] {
      TICKGRAPH_DISPATCH(normalize(slice, x + i, norm.mean, {gain, norm.offset, rectified}, y + i));
    }();
    // Other functions take a pass of their own, while the slice is in the cache.
    if (rectified || activation.kind == Function::identity) return;
    apply(activation, y + i, y + i, slice.size());
  });
}
TICKGRAPH_INSTANTIATE(batch_norm);

template <class T>
void batch_norm_backward(const BatchNorm<T>& norm, const T* x,
                         const BatchNormGradients<T>& gradients) {
  const Channels& channels = norm.channels;
  const BatchNormGradients<T>& g = gradients;
  T* const gain = gains_in_scratch(norm);
  T* const slope = gain + channels.count;
  T* const level = slope + channels.count;

  if (g.own_moments || g.dscale || g.doffset) {
    const double* sums =
        sum_slices(channels, norm.scratch, [&](Channels slice, auto i, double* to) {
          TICKGRAPH_DISPATCH(add_gradient_sums(slice, x + i, norm.mean,
                                               {gain, norm.offset, g.rectified}, g.dy + i, to));
        });
    const double share = 1 / static_cast<double>(std::max<std::size_t>(channels.samples(), 1));
    for (std::size_t i = 0; i < channels.count; ++i) {
      const double inverse = 1 / std::sqrt(norm.variance[i] + norm.epsilon);
      const double dscale = sums[channels.count + i] * inverse;
      g.dscale.put(i, static_cast<T>(dscale));
      g.doffset.put(i, static_cast<T>(sums[i]));
      slope[i] = static_cast<T>(-gain[i] * share * dscale * inverse);
      level[i] = static_cast<T>(-gain[i] * share * sums[i]);
    }
  }
  if (!g.dx) return;
  for_each_slice(channels, [&](Channels slice, std::size_t i, std::size_t /*index*/) {
    TICKGRAPH_DISPATCH(input_gradient<T>(slice, x + i, norm.mean, {gain, norm.offset, g.rectified},
                                         g.dy + i, g.own_moments ? slope : nullptr, level,
                                         {g.dx.data + i, g.dx.write}));
  });
}
TICKGRAPH_INSTANTIATE(batch_norm_backward);

}  // namespace tickgraph::kernels
#endif
