#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/batch_norm.hpp"
#include "kernels/layer_norm.hpp"
#include "kernels/support.hpp"

namespace tickgraph::testing {
namespace {

using kernels::Channels;
using kernels::Function;
using kernels::Write;
using Exact = std::vector<long double>;

constexpr double epsilon = 0.125;

/// Normalization by the definition, where value i belongs to group `group(i)` and has the scale
/// and offset at `weight(i)`.
template <class T>
struct Naive {
  template <class Group, class Weight>
  Naive(std::size_t size, std::size_t groups, Group group, std::size_t weights, Weight weight,
        bool rectified)
      : x(random_values<T>(size, 1)),
        dy(random_values<T>(size, 2)),
        scale(random_values<T>(weights, 3)),
        offset(random_values<T>(weights, 4)),
        mean(groups),
        variance(groups),
        dscale(weights),
        doffset(weights) {
    const long double share = static_cast<long double>(groups) / static_cast<long double>(size);
    for (std::size_t i = 0; i < size; ++i) mean[group(i)] += share * x[i];
    const auto centred = [&](std::size_t i) { return x[i] - mean[group(i)]; };
    for (std::size_t i = 0; i < size; ++i) variance[group(i)] += share * centred(i) * centred(i);
    const auto gain = [&](std::size_t i) { return 1 / std::sqrt(variance[group(i)] + epsilon); };

    Exact level(groups);
    Exact slope(groups);
    for (std::size_t i = 0; i < size; ++i) {
      const long double standard = centred(i) * gain(i);
      const long double z = standard * scale[weight(i)] + offset[weight(i)];
      if (std::abs(z) < 1e-5) dy[i] = 0;  // Rounding may put it on either side of the kink.
      const long double dz = rectified && z <= 0 ? 0 : dy[i];
      y.push_back(rectified && z <= 0 ? 0 : z);
      dscale[weight(i)] += dz * standard;
      doffset[weight(i)] += dz;
      level[group(i)] += share * dz * scale[weight(i)];
      slope[group(i)] += share * dz * scale[weight(i)] * standard;
      dx_at_fixed_moments.push_back(dz * scale[weight(i)] * gain(i));
    }
    for (std::size_t i = 0; i < size; ++i) {
      const long double through_moments = level[group(i)] + slope[group(i)] * centred(i) * gain(i);
      dx.push_back(dx_at_fixed_moments[i] - gain(i) * through_moments);
    }
  }

  std::vector<T> x, dy, scale, offset;
  Exact mean, variance, y, dx, dx_at_fixed_moments, dscale, doffset;
};

/// The rounding errors of a sum of values near 1 grow as a random walk does.
double roundings_of_sum(std::size_t terms) { return 8 * std::sqrt(static_cast<double>(terms) + 1); }

template <class T>
void check_batch_norm(const Channels& channels, bool rectified) {
  INFO(channels.outer, " x ", channels.count, " x ", channels.inner, ", ReLU ", rectified);
  const auto channel = [&](std::size_t i) { return i / channels.inner % channels.count; };
  const Naive<T> naive(channels.size(), channels.count, channel, channels.count, channel,
                       rectified);
  Guarded<double> scratch(kernels::batch_norm_scratch(channels));
  Guarded<T> mean(channels.count);
  Guarded<T> variance(channels.count);
  const kernels::BatchNorm<T> norm{channels,           mean.data(),         variance.data(),
                                   naive.scale.data(), naive.offset.data(), epsilon,
                                   scratch.data()};
  for_each_instruction_set([&] {
    kernels::channel_moments(channels, naive.x.data(), mean.data(), variance.data(), norm.scratch);
    check_close(mean.values(), naive.mean, 4);
    check_close(variance.values(), naive.variance, 8);
    Guarded<T> y(naive.x);
    kernels::batch_norm(norm, {rectified ? Function::relu : Function::identity}, y.data(),
                        y.data());
    check_close(y.values(), naive.y, 16);
  });

  using Gradients = kernels::BatchNormGradients<T>;
  const auto check = [&](const Exact& expected, double roundings, auto member, bool own_moments) {
    check_writes<T>(expected, roundings, [&](T* to, Write write) {
      Gradients gradients{naive.dy.data(), rectified, own_moments};
      gradients.*member = {to, write};
      kernels::batch_norm_backward(norm, naive.x.data(), gradients);
    });
  };
  check(naive.dx, 16, &Gradients::dx, true);
  check(naive.dx_at_fixed_moments, 16, &Gradients::dx, false);
  check(naive.dscale, roundings_of_sum(channels.samples()), &Gradients::dscale, true);
  check(naive.doffset, roundings_of_sum(channels.samples()), &Gradients::doffset, false);
}

template <class T>
void check_layer_norm(std::size_t rows, std::size_t columns) {
  INFO(rows, " x ", columns);
  const Naive<T> naive(
      rows * columns, rows, [&](std::size_t i) { return i / columns; }, columns,
      [&](std::size_t i) { return i % columns; }, false);
  Guarded<T> saved(2 * rows);
  const kernels::LayerNorm<T> norm{rows, columns, naive.x.data(), naive.scale.data(), saved.data()};
  for_each_instruction_set([&] {
    Guarded<T> y(naive.x.size());
    kernels::layer_norm(norm, naive.offset.data(), epsilon, y.data());
    check_close(y.values(), naive.y, 16);
  });
  check_writes<T>(naive.dx, 16, [&](T* dx, Write write) {
    kernels::layer_norm_backward<T>(norm, naive.dy.data(), {dx, write}, {});
  });
  check_writes<T>(naive.dscale, roundings_of_sum(rows), [&](T* dscale, Write write) {
    kernels::layer_norm_backward<T>(norm, naive.dy.data(), {}, {dscale, write});
  });
}

/// Each channel's mean, then each one's variance.
template <class T>
std::vector<T> moments(const Channels& channels, const std::vector<T>& x) {
  std::vector<T> result(2 * channels.count);
  std::vector<double> scratch(kernels::batch_norm_scratch(channels));
  kernels::channel_moments(channels, x.data(), result.data(), result.data() + channels.count,
                           scratch.data());
  return result;
}

}  // namespace

TEST_CASE_TEMPLATE("batch norm follows its definition at every vector edge", T, float, double) {
  for (std::size_t size = 1; size <= 83; ++size) {
    check_batch_norm<T>({1 + size % 7 * 11, size, 1}, size % 2 == 0);
    check_batch_norm<T>({1 + size % 4, 1 + size % 3, size}, size % 5 < 2);
  }
}

TEST_CASE_TEMPLATE("layer norm follows its definition at every vector edge", T, float, double) {
  for (std::size_t columns = 1; columns <= 83; ++columns) {
    check_layer_norm<T>(columns % 10 * 5, columns);
  }
}

TEST_CASE_TEMPLATE("normalization follows its definition on threads", T, float, double) {
  const Threads threads(3);
  check_batch_norm<T>({1531, 35, 1}, true);
  check_batch_norm<T>({7, 3, 2501}, false);
  check_layer_norm<T>(503, 101);
}

TEST_CASE("the moments of channels do not depend on the number of threads") {
  const Channels channels{9001, 9, 1};
  const std::vector<double> x = random_values<double>(channels.size(), 5);
  const std::vector<double> alone = moments(channels, x);
  const Threads threads(3);
  CHECK(moments(channels, x) == alone);
}

TEST_CASE("the variance stays accurate when the first samples are unlike the rest") {
  // n values of which k are 1001 and the others 1 have variance 1000^2 (k / n) (1 - k / n).
  const std::size_t samples = 100000;
  std::vector<float> x(2 * samples, 1.0F);
  std::fill_n(x.begin(), 2 * 16, 1001.0F);
  const double share = 16.0 / samples;
  const double mean = 1 + 1000 * share;
  const double variance = 1e6 * share * (1 - share);
  for_each_instruction_set([&] {
    const std::vector<float> found = moments({samples, 2, 1}, x);
    check_close(std::vector{found[0], found[1]}, std::vector{mean, mean}, 8);
    check_close(std::vector{found[2], found[3]}, std::vector{variance, variance}, 8);
  });
}

}  // namespace tickgraph::testing
