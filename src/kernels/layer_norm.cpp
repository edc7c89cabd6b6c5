#include "kernels/layer_norm.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/dispatch.hpp"
#include "kernels/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/layer_norm.cpp"
#include <hwy/foreach_target.h>

#include "kernels/reduce-inl.hpp"
#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {
namespace {

/// Rows take each step together, since the steps of one short row would wait for one another.
constexpr std::size_t rows_at_once = 4;

template <class T>
HWY_INLINE T& mean_of(const LayerNorm<T>& norm, std::size_t row) {
  return norm.saved[2 * row];
}

/// 1 / sqrt(variance + epsilon).
template <class T>
HWY_INLINE T& gain_of(const LayerNorm<T>& norm, std::size_t row) {
  return norm.saved[2 * row + 1];
}

/// One row of x before its scale and offset.
template <class T>
struct Standardized {
  HWY_INLINE Standardized(const LayerNorm<T>& norm, std::size_t row)
      : x(norm.x + row * norm.columns), mean(mean_of(norm, row)), gain(gain_of(norm, row)) {}

  template <class Count>
  HWY_INLINE Vector<T> operator()(std::size_t i, Count count) const {
    return hn::Mul(hn::Sub(load(x + i, count), splat(mean)), splat(gain));
  }

  const T* x;
  T mean;
  T gain;
};

template <class T>
HWY_INLINE void find_moments(const LayerNorm<T>& norm, double epsilon, Part rows) {
  const double share = 1 / static_cast<double>(norm.columns);
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    // Measured from the first value, the mean of a constant row is exact.
    const T* x = norm.x + row * norm.columns;
    const double sum = sum_terms<T>(norm.columns, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
      return hn::Sub(load(x + i, count), splat(x[0]));
    });
    mean_of(norm, row) = static_cast<T>(x[0] + share * sum);
  }
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    const T* x = norm.x + row * norm.columns;
    const T mean = mean_of(norm, row);
    const double sum = sum_terms<T>(norm.columns, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
      const auto deviation = hn::Sub(load(x + i, count), splat(mean));
      return hn::Mul(deviation, deviation);
    });
    gain_of(norm, row) = 1 / std::sqrt(static_cast<T>(share * sum + epsilon));
  }
}

template <class T>
void normalize(LayerNorm<T> norm, const T* offset, double epsilon, T* y, Part rows) {
  for (std::size_t first = rows.begin; first < rows.end; first += rows_at_once) {
    const std::size_t end = std::min(rows.end, first + rows_at_once);
    find_moments(norm, epsilon, {first, end});
    for (std::size_t row = first; row < end; ++row) {
      const Standardized<T> z(norm, row);
      for_each_vector<T>(norm.columns, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
        store(hn::MulAdd(z(i, count), load(norm.scale + i, count), load(offset + i, count)),
              y + row * norm.columns + i, count);
      });
    }
  }
}

/// dx = gain (dz - mean(dz) - z mean(dz z)), where dz = dy scale.
template <class T>
void input_gradient(LayerNorm<T> norm, const T* dy, Wanted<T> dx, Part rows) {
  const double share = 1 / static_cast<double>(norm.columns);
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    const std::size_t start = row * norm.columns;
    const Standardized<T> z(norm, row);
    const auto dz = [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
      return hn::Mul(load(dy + start + i, count), load(norm.scale + i, count));
    };
    const auto dz_z = [=](std::size_t i, auto count)
                          TICKGRAPH_LAMBDA { return hn::Mul(dz(i, count), z(i, count)); };
    const auto level = static_cast<T>(share * sum_terms<T>(norm.columns, dz));
    const auto slope = static_cast<T>(share * sum_terms<T>(norm.columns, dz_z));
    for_each_vector<T>(norm.columns, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
      const auto rest = hn::Sub(dz(i, count), hn::MulAdd(z(i, count), splat(slope), splat(level)));
      put(dx.write, hn::Mul(rest, splat(z.gain)), dx.data + start + i, count);
    });
  }
}

template <class T>
void scale_gradient(LayerNorm<T> norm, const T* dy, Wanted<T> dscale, Part columns) {
  sum_rows(norm.rows, columns.size(), dscale.data + columns.begin, dscale.write,
           [=](std::size_t row, std::size_t i, auto count) TICKGRAPH_LAMBDA {
             const std::size_t column = columns.begin + i;
             return hn::Mul(load(dy + row * norm.columns + column, count),
                            Standardized<T>(norm, row)(column, count));
           });
}

}  // namespace
}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {

template <class T>
void layer_norm(const LayerNorm<T>& norm, const T* offset, double epsilon, T* y) {
  parallel_for(norm.rows, divide_up(values_per_thread, norm.columns),
               [&](Part rows) { TICKGRAPH_DISPATCH(normalize(norm, offset, epsilon, y, rows)); });
}
TICKGRAPH_INSTANTIATE(layer_norm);

template <class T>
void layer_norm_backward(const LayerNorm<T>& norm, const T* dy, Wanted<T> dx, Wanted<T> dscale) {
  if (dx) {
    parallel_for(norm.rows, divide_up(values_per_thread, norm.columns),
                 [&](Part rows) { TICKGRAPH_DISPATCH(input_gradient(norm, dy, dx, rows)); });
  }
  if (!dscale) return;
  constexpr std::size_t least_columns = 32;  // Threads with fewer would read the same cache lines.
  parallel_for(
      norm.columns, std::max(least_columns, values_per_thread / (norm.rows + 1)),
      [&](Part columns) { TICKGRAPH_DISPATCH(scale_gradient(norm, dy, dscale, columns)); });
}
TICKGRAPH_INSTANTIATE(layer_norm_backward);

}  // namespace tickgraph::kernels
#endif
