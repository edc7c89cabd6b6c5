#include "kernels/resample.hpp"

#include <algorithm>
#include <array>

#include "kernels/dispatch.hpp"
#include "kernels/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/resample.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {

/// The pixels of an image that one output pixel is made of, with their weights: up to four.
template <class T>
struct Blend {
  std::size_t count = 0;
  std::array<std::size_t, 4> offsets;
  std::array<T, 4> weights;

  HWY_INLINE Blend(const Resampling& r, const Origin& row, const Origin& column) {
    if (row.index == Origin::outside || column.index == Origin::outside) return;
    for (std::size_t i = 0; i < (row.fraction == 0 ? 1 : 2); ++i) {
      for (std::size_t j = 0; j < (column.fraction == 0 ? 1 : 2); ++j) {
        offsets[count] = ((row.index + i) * r.width + column.index + j) * r.channels;
        weights[count++] = static_cast<T>((i == 0 ? 1 - row.fraction : row.fraction) *
                                          (j == 0 ? 1 - column.fraction : column.fraction));
      }
    }
  }
};

/// How many columns from the first on come from neighbours in the same way, as most do in padding.
HWY_INLINE std::size_t run_length(std::span<const Origin> columns) {
  const Origin first = columns[0];
  const std::size_t step = first.index == Origin::outside ? 0 : 1;
  std::size_t run = 1;
  while (run < columns.size() && columns[run].index == first.index + run * step &&
         columns[run].fraction == first.fraction) {
    ++run;
  }
  return run;
}

template <class T>
void resample_row(const Resampling r, const Origin row, const T* image, T outside, T* y) {
  for (std::size_t column = 0, run = 0; column < r.columns.size(); column += run) {
    const Blend<T> blend(r, row, r.columns[column]);
    run = run_length(r.columns.subspan(column));
    for_each_vector<T>(run * r.channels, [&](std::size_t c, auto count) TICKGRAPH_LAMBDA {
      auto sum = blend.count == 0
                     ? splat(outside)
                     : hn::Mul(splat(blend.weights[0]), load(image + blend.offsets[0] + c, count));
      for (std::size_t k = 1; k < blend.count; ++k) {
        sum = hn::MulAdd(splat(blend.weights[k]), load(image + blend.offsets[k] + c, count), sum);
      }
      store(sum, y + c, count);
    });
    y += run * r.channels;
  }
}

template <class T>
void spread_image(const Resampling r, const T* dy, T* image) {
  for (const Origin& row : r.rows) {
    for (const Origin& column : r.columns) {
      const Blend<T> blend(r, row, column);
      for (std::size_t k = 0; k < blend.count; ++k) {
        const auto weight = splat(blend.weights[k]);
        T* dx = image + blend.offsets[k];
        for_each_vector<T>(r.channels, [&](std::size_t c, auto count) TICKGRAPH_LAMBDA {
          put(Write::add, hn::Mul(weight, load(dy + c, count)), dx + c, count);
        });
      }
      dy += r.channels;
    }
  }
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {

template <class T>
void resample(const Resampling& resampling, const T* x, Given<T> outside, T* y) {
  const auto rows = resampling.rows;
  const std::size_t image_size = resampling.height * resampling.width * resampling.channels;
  const std::size_t row_size = resampling.columns.size() * resampling.channels;
  const auto compute = [&](std::size_t line) {
    TICKGRAPH_DISPATCH(resample_row(resampling, rows[line % rows.size()],
                                    x + line / rows.size() * image_size, outside,
                                    y + line * row_size));
  };
  parallel_for(resampling.batch * rows.size(), values_per_thread / (row_size + 1) + 1,
               [&](Part part) {
                 for (std::size_t line = part.begin; line < part.end; ++line) compute(line);
               });
}
TICKGRAPH_INSTANTIATE(resample);

template <class T>
void resample_backward(const Resampling& resampling, const T* dy, T* dx, Write write) {
  const std::size_t input = resampling.height * resampling.width * resampling.channels;
  const std::size_t output =
      resampling.rows.size() * resampling.columns.size() * resampling.channels;
  const auto compute = [&](std::size_t image) {
    if (write == Write::store) std::fill_n(dx + image * input, input, T{0});
    TICKGRAPH_DISPATCH(spread_image(resampling, dy + image * output, dx + image * input));
  };
  parallel_for(resampling.batch, values_per_thread / (output + 1) + 1, [&](Part part) {
    for (std::size_t image = part.begin; image < part.end; ++image) compute(image);
  });
}
TICKGRAPH_INSTANTIATE(resample_backward);

}  // namespace tickgraph::kernels
#endif
