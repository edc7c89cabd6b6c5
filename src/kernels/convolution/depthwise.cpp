#include "kernels/convolution/depthwise.hpp"

#include <algorithm>
#include <array>

#include "kernels/broadcast.hpp"
#include "kernels/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/convolution/depthwise.cpp"
#include <hwy/foreach_target.h>

#include "kernels/convolution/strips-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {
namespace {

constexpr std::size_t run_pixels = 8;

/// Neighbouring outputs of one row. Their sums, or their gradients, stay in registers.
struct Run {
  std::size_t pixels;
  std::size_t target;
  Range rows;          ///< The rows of taps that lie inside the image.
  std::size_t source;  ///< Where the image's row under the first of those starts.
  std::size_t left;    ///< Within a row: the first tap of the first output. It wraps in padding.
  std::size_t limit;   ///< Within a row: the end of what the outputs read.
};

/// Calls `body(run, channel, count)` for each run of a block, and each vector of its channels.
template <class T, class Body>
HWY_INLINE void for_each_run(const Correlation& correlation, const Block& block, Range channels,
                             Body body) {
  const auto& [batch, down, across] = correlation.window;
  const Grid source = dense(down.input, across.input, correlation.groups);
  for (std::size_t image = block.images.begin; image < block.images.end; ++image) {
    for (std::size_t row = block.rows.begin; row < block.rows.end; ++row) {
      const Range rows = down.taps_inside(row);
      for (std::size_t first = block.columns.begin; first < block.columns.end;
           first += run_pixels) {
        const std::size_t end = std::min(first + run_pixels, block.columns.end);
        const std::ptrdiff_t reach = std::clamp<std::ptrdiff_t>(
            across.position(end - 1, across.kernel - 1) + 1, 0, std::ptrdiff_t(across.input));
        const Run run{end - first,
                      correlation.target.at(image, row, first),
                      rows,
                      source.at(image, down.position(row, rows.begin), 0),
                      across.position(first) * source.inner,
                      reach * source.inner};
        for_each_vector<T>(channels.size(), [&](std::size_t i, auto count) TICKGRAPH_LAMBDA {
          body(run, channels.begin + i, count);
        });
      }
    }
  }
}

/// Calls `body(row, column, taps, slide)` for a few neighbouring taps at a time. `slide(use)` then
/// calls `use(value, pixel, tap)` for each value that such a tap of a pixel lies on. Where the
/// window moves as far as its taps lie apart, one load serves up to three of them.
template <class T, class Count, class Body>
HWY_INLINE void for_each_taps(const Correlation& correlation, const Run& run, const T* source,
                              Count count, Body body) {
  const auto& [batch, down, across] = correlation.window;
  const std::size_t step = across.stride * correlation.groups;
  const std::size_t tap_step = across.dilation * correlation.groups;
  const std::size_t row_step = down.dilation * across.input * correlation.groups;
  const std::size_t width = across.kernel;
  std::size_t column = 0;
  const auto take = [&](auto taps) TICKGRAPH_LAMBDA {
    std::size_t start = run.source;
    for (std::size_t row = run.rows.begin; row < run.rows.end; ++row, start += row_step) {
      body(row, column, taps, [&](auto use) TICKGRAPH_LAMBDA {
        std::size_t at = run.left + column * tap_step;
        unroll<run_pixels + taps - 1>([&](auto i) TICKGRAPH_LAMBDA {
          if (at < run.limit) [[likely]] {
            const auto value = load(source + start + at, count);
            unroll<taps>([&](auto tap) TICKGRAPH_LAMBDA {
              if constexpr (i - tap < run_pixels) use(value, Constant<i - tap>{}, tap);
            });
          }
          at += step;
          // Or the compiler would work out each offset beforehand, and keep them all in memory.
          asm("" : "+r"(at));
        });
      });
    }
    column += taps;
  };
  if (step == tap_step) {
    while (column + 3 <= width) take(Constant<3>{});
    if (column + 2 == width) take(Constant<2>{});
  }
  while (column < width) take(Constant<1>{});
}

template <class T>
void filter_block(const Correlation& correlation, const Filtering<T>& arrays, const Block& block,
                  Range channels) {
  const Finish<T> finish = arrays.finish(0);
  const Correlation own = correlation;  // No store can change a copy, so it is read only once.
  for_each_run<T>(
      own, block, channels, [&](const Run& run, std::size_t channel, auto count) TICKGRAPH_LAMBDA {
        std::array<Vector<T>, run_pixels> sums;
        const auto bias = finish.bias ? load(finish.bias + channel, count) : zeros<T>();
        unroll<run_pixels>([&](auto i) TICKGRAPH_LAMBDA { sums[i] = bias; });
        for_each_taps(
            own, run, arrays.source + channel, count,
            [&](std::size_t row, std::size_t column, auto taps, auto slide) TICKGRAPH_LAMBDA {
              std::array<Vector<T>, taps> weights;
              unroll<taps>([&](auto tap) TICKGRAPH_LAMBDA {
                weights[tap] =
                    load(arrays.weights + own.weights.at(row, column + tap, 0) + channel, count);
              });
              slide([&](auto value, auto pixel, auto tap) TICKGRAPH_LAMBDA {
                sums[pixel] = hn::MulAdd(value, weights[tap], sums[pixel]);
              });
            });
        T* const first = arrays.target + run.target + channel;
        const auto each_pixel = [&](auto action) TICKGRAPH_LAMBDA {
          unroll<run_pixels>([&](auto i) TICKGRAPH_LAMBDA {
            if (i < run.pixels) [[likely]]
              action(sums[i], first + i * own.target.inner);
          });
        };
        if (finish.write == Write::add) {
          each_pixel([&](auto& sum, T* to)
                         TICKGRAPH_LAMBDA { sum = hn::Add(sum, load(to, count)); });
        }
        if (finish.limits) {
          unroll<run_pixels>([&](auto i) TICKGRAPH_LAMBDA { sums[i] = limit(sums[i], finish); });
        }
        each_pixel([&](auto& sum, T* to) TICKGRAPH_LAMBDA { store(sum, to, count); });
      });
}

/// Adds to `sums`, whose rows start at the first of the channels and lie `pitch` apart.
template <class T>
void learn_block(const Correlation& correlation, const Learning<T>& arrays, const Block& block,
                 Range channels, T* sums, std::size_t pitch) {
  const Correlation own = correlation;
  for_each_run<T>(
      own, block, channels, [&](const Run& run, std::size_t channel, auto count) TICKGRAPH_LAMBDA {
        std::array<Vector<T>, run_pixels> gradients;
        unroll<run_pixels>([&](auto i) TICKGRAPH_LAMBDA {
          gradients[i] = zeros<T>();
          if (i < run.pixels) [[likely]]
            gradients[i] = load(arrays.target + run.target + i * own.groups + channel, count);
        });
        for_each_taps(
            own, run, arrays.source + channel, count,
            [&](std::size_t row, std::size_t column, auto taps, auto slide) TICKGRAPH_LAMBDA {
              // Two sums for each tap halve the wait on the multipliers.
              std::array<std::array<Vector<T>, 2>, taps> parts;
              unroll<taps>([&](auto tap) TICKGRAPH_LAMBDA {
                parts[tap] = {zeros<T>(), zeros<T>()};
              });
              slide([&](auto value, auto pixel, auto tap) TICKGRAPH_LAMBDA {
                auto& part = parts[tap][pixel % 2];
                part = hn::MulAdd(value, gradients[pixel], part);
              });
              T* to = sums + (row * own.window.columns.kernel + column) * pitch +
                      (channel - channels.begin);
              unroll<taps>([&](auto tap) TICKGRAPH_LAMBDA {
                put(Write::add, hn::Add(parts[tap][0], parts[tap][1]), to + tap * pitch, Whole{});
              });
            });
      });
}

}  // namespace
}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {
namespace {

/// Calls `body(channels)` for few enough at a time that the rows under the window stay in the
/// first-level cache. Long rows cannot, and are best read in the order of memory.
template <class T, class Body>
void for_each_band(const Window& window, const Block& block, Range channels, Body body) {
  const std::size_t pixels =
      (window.rows.kernel + 1) * block.columns.size() * window.columns.stride;
  const std::size_t together = round_up(32 * 1024 / sizeof(T) / pixels + 1, 4 * line<T>);
  for_each_piece(channels, pixels > 128 ? channels.size() : together, body);
}

}  // namespace

template <class T>
void DepthwiseFilter<T>::run(const Filtering<T>& arrays, const Share& share) const {
  for (std::size_t index = share.blocks.begin; index < share.blocks.end; ++index) {
    const Block block = blocks_[index];
    for_each_band<T>(correlation_.window, block, share.channels, [&](Range channels) {
      TICKGRAPH_DISPATCH(filter_block(correlation_, arrays, block, channels));
    });
    arrays.activate(correlation_, block, share.channels);
  }
}

template <class T>
void DepthwiseLearner<T>::run(const Learning<T>& arrays, const Share& share) const {
  const std::size_t taps = correlation_.window.taps();
  const std::size_t pitch = round_up(share.channels.size(), line<T>);
  for (std::size_t index = share.blocks.begin; index < share.blocks.end; ++index) {
    std::fill_n(sums_, taps * pitch, T{0});
    const Block block = blocks_[index];
    for_each_band<T>(correlation_.window, block, share.channels, [&](Range channels) {
      T* sums = sums_ + (channels.begin - share.channels.begin);
      TICKGRAPH_DISPATCH(learn_block(correlation_, arrays, block, channels, sums, pitch));
    });
    for (std::size_t tap = 0; tap < taps; ++tap) {
      scale(1, sums_ + tap * pitch,
            arrays.weights + tap * correlation_.groups + share.channels.begin,
            share.channels.size(), index == share.blocks.begin ? arrays.write : Write::add);
    }
  }
}

template class DepthwiseFilter<float>;
template class DepthwiseFilter<double>;
template class DepthwiseLearner<float>;
template class DepthwiseLearner<double>;

}  // namespace tickgraph::kernels
#endif
