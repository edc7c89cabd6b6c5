#include "kernels/pool.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "kernels/broadcast.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/parallel.hpp"
#include "kernels/reduce.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/pool.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {

/// One window. Its offsets are those of the first channel, and `input` wraps around in padding.
struct Place {
  std::size_t input;
  std::size_t output;
  Range rows;
  Range columns;
  std::size_t row_step;
  std::size_t column_step;
  std::size_t width;

  /// Calls `body(offset, tap)` for each tap inside the image.
  template <class Body>
  HWY_INLINE void for_each_tap(Body body) const {
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      for (std::size_t column = columns.begin; column < columns.end; ++column) {
        body(input + row * row_step + column * column_step, row * width + column);
      }
    }
  }

  /// What each tap weighs in the mean.
  template <class T>
  [[nodiscard]] HWY_INLINE T weight(const Window& window, Divisor divisor) const {
    const std::size_t count =
        divisor == Divisor::window ? window.taps() : rows.size() * columns.size();
    return 1 / static_cast<T>(std::max<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(count), 1));
  }
};

/// Calls `body(place, vectors, count)` for each window in some `lines`, which are the output's rows
/// counted through the batch, and for its channels a few vectors at a time.
template <class T, bool Unpadded = false, class Body>
HWY_INLINE void for_each_place(const Window window, std::size_t channels, Range lines, Body body) {
  constexpr std::size_t together = 4;
  const Axis& across = window.columns;
  for (std::size_t line = lines.begin; line < lines.end; ++line) {
    const std::size_t image = line / window.rows.output;
    const std::size_t row = line % window.rows.output;
    const std::size_t top = (image * window.rows.input + window.rows.position(row)) * across.input;
    const Range rows = window.rows.taps_inside(row);
    for (std::size_t column = 0; column < across.output; ++column) {
      Place place{.input = (top + across.position(column)) * channels,
                  .output = (line * across.output + column) * channels,
                  .rows = rows,
                  .columns = Unpadded ? Range{0, across.kernel} : across.taps_inside(column),
                  .row_step = window.rows.dilation * across.input * channels,
                  .column_step = across.dilation * channels,
                  .width = across.kernel};
      for (std::size_t left = channels; left > 0;) {
        std::size_t done = together * lanes<T>;
        if (left >= done) {
          body(place, Constant<together>{}, Whole{});
        } else {
          done = std::min(left, lanes<T>);
          body(place, Constant<1>{}, done);
        }
        place.input += done;
        place.output += done;
        left -= done;
      }
    }
  }
}

template <class T>
HWY_INLINE auto splat_tap(std::size_t tap) {
  return splat(static_cast<Winner<T>>(tap));
}

/// The larger of the two, or a NaN if either is one.
template <class V>
HWY_INLINE V larger(V best, V value) {
  return hn::IfThenElse(hn::Eq(value, value), at_least(best, value), value);
}

/// `max_pool` without the winners. `Side` is that of a square window that no padding cuts, or 0.
template <std::size_t Side, class T>
void largest_of_windows(const Window& window, std::size_t channels, Range lines, const T* x, T* y) {
  for_each_place<T, Side != 0>(
      window, channels, lines, [=](const Place& place, auto vectors, auto count) TICKGRAPH_LAMBDA {
        std::array<Vector<T>, vectors> best;
        unroll<vectors>(
            [&](auto j) TICKGRAPH_LAMBDA { best[j] = splat(-std::numeric_limits<T>::infinity()); });
        const auto take = [&](std::size_t offset, std::size_t /*tap*/) TICKGRAPH_LAMBDA {
          unroll<vectors>([&](auto j) TICKGRAPH_LAMBDA {
            best[j] = larger(best[j], load(x + offset + j * lanes<T>, count));
          });
        };
        if constexpr (Side == 0) {
          place.for_each_tap(take);
        } else {
          unroll<Side * Side>([&](auto tap) TICKGRAPH_LAMBDA {
            take(place.input + tap / Side * place.row_step + tap % Side * place.column_step, tap);
          });
        }
        unroll<vectors>([&](auto j) TICKGRAPH_LAMBDA {
          store(best[j], y + place.output + j * lanes<T>, count);
        });
      });
}

template <class T>
void max_pool(const Window& window, std::size_t channels, Range lines, const T* x, T* y,
              Winner<T>* winners) {
  for_each_place<T>(
      window, channels, lines, [=](const Place& place, auto vectors, auto count) TICKGRAPH_LAMBDA {
        std::array<Vector<T>, vectors> best;
        std::array<Vector<Winner<T>>, vectors> winner;
        unroll<vectors>([&](auto j) TICKGRAPH_LAMBDA {
          best[j] = splat(-std::numeric_limits<T>::infinity());
          winner[j] = splat_tap<T>(place.rows.begin * place.width + place.columns.begin);
        });
        place.for_each_tap([&](std::size_t offset, std::size_t tap) TICKGRAPH_LAMBDA {
          unroll<vectors>([&](auto j) TICKGRAPH_LAMBDA {
            const auto value = load(x + offset + j * lanes<T>, count);
            const auto wins = hn::Or(hn::Gt(value, best[j]), hn::IsNaN(value));
            best[j] = hn::IfThenElse(wins, value, best[j]);
            winner[j] = hn::IfThenElse(hn::RebindMask(Tag<Winner<T>>(), wins), splat_tap<T>(tap),
                                       winner[j]);
          });
        });
        unroll<vectors>([&](auto j) TICKGRAPH_LAMBDA {
          store(best[j], y + place.output + j * lanes<T>, count);
          store(winner[j], winners + place.output + j * lanes<T>, count);
        });
      });
}

template <class T>
void max_pool_backward(const Window& window, std::size_t channels, Range lines,
                       const Winner<T>* winners, const T* dy, T* dx, Write write) {
  for_each_place<T>(
      window, channels, lines, [=](const Place& place, auto vectors, auto count) TICKGRAPH_LAMBDA {
        std::array<Vector<T>, vectors> gradient;
        std::array<Vector<Winner<T>>, vectors> winner;
        unroll<vectors>([&](auto j) TICKGRAPH_LAMBDA {
          gradient[j] = load(dy + place.output + j * lanes<T>, count);
          winner[j] = load(winners + place.output + j * lanes<T>, count);
        });
        place.for_each_tap([&](std::size_t offset, std::size_t tap) TICKGRAPH_LAMBDA {
          unroll<vectors>([&](auto j) TICKGRAPH_LAMBDA {
            const auto won = hn::RebindMask(Tag<T>(), hn::Eq(winner[j], splat_tap<T>(tap)));
            put(write, hn::IfThenElseZero(won, gradient[j]), dx + offset + j * lanes<T>, count);
          });
        });
      });
}

template <class T>
void average_pool(const Window& window, std::size_t channels, Range lines, Divisor divisor,
                  const T* x, T* y) {
  for_each_place<T>(
      window, channels, lines, [&](const Place& place, auto vectors, auto count) TICKGRAPH_LAMBDA {
        std::array<Vector<T>, vectors> sums;
        unroll<vectors>([&](auto j) TICKGRAPH_LAMBDA { sums[j] = zeros<T>(); });
        place.for_each_tap([&](std::size_t offset, std::size_t /*tap*/) TICKGRAPH_LAMBDA {
          unroll<vectors>([&](auto j) TICKGRAPH_LAMBDA {
            sums[j] = hn::Add(sums[j], load(x + offset + j * lanes<T>, count));
          });
        });
        const auto weight = splat(place.weight<T>(window, divisor));
        unroll<vectors>([&](auto j) TICKGRAPH_LAMBDA {
          store(hn::Mul(sums[j], weight), y + place.output + j * lanes<T>, count);
        });
      });
}

template <class T>
void average_pool_backward(const Window& window, std::size_t channels, Range lines, Divisor divisor,
                           const T* dy, T* dx, Write write) {
  for_each_place<T>(
      window, channels, lines, [&](const Place& place, auto vectors, auto count) TICKGRAPH_LAMBDA {
        const auto weight = splat(place.weight<T>(window, divisor));
        std::array<Vector<T>, vectors> shares;
        unroll<vectors>([&](auto j) TICKGRAPH_LAMBDA {
          shares[j] = hn::Mul(load(dy + place.output + j * lanes<T>, count), weight);
        });
        place.for_each_tap([&](std::size_t offset, std::size_t /*tap*/) TICKGRAPH_LAMBDA {
          unroll<vectors>([&](auto j) TICKGRAPH_LAMBDA {
            put(write, shares[j], dx + offset + j * lanes<T>, count);
          });
        });
      });
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {
namespace {

/// Whether each input position lies in exactly one window.
bool tiles_exactly(const Axis& axis) {
  return axis.before == 0 && axis.dilation == 1 && axis.output * axis.kernel == axis.input &&
         (axis.stride == axis.kernel || axis.output == 1);
}

bool tiles_exactly(const Window& window) {
  return tiles_exactly(window.rows) && tiles_exactly(window.columns);
}

std::size_t grain(std::size_t values) { return values_per_thread / (values + 1) + 1; }

/// Calls `pool(lines)` for all of the output.
template <class Pool>
void gather(const Window& window, std::size_t channels, Pool pool) {
  parallel_for(window.batch * window.rows.output,
               grain(window.columns.output * window.taps() * channels), [&](Part part) {
                 pool(Range{part.begin, part.end});
               });
}

/// Calls `spread(lines, write)` for each image. Windows may overlap, so no two threads share one.
template <class T, class Spread>
void scatter(const Window& window, std::size_t channels, T* dx, Write write, Spread spread) {
  const std::size_t size = window.rows.input * window.columns.input * channels;
  const bool clears = write == Write::store && !tiles_exactly(window);
  parallel_for(window.batch, grain(size), [&](Part part) {
    for (std::size_t image = part.begin; image < part.end; ++image) {
      if (clears) std::fill_n(dx + image * size, size, T{0});
      spread(Range{image * window.rows.output, (image + 1) * window.rows.output},
             clears ? Write::add : write);
    }
  });
}

}  // namespace

template <class T>
void max_pool(const Window& window, std::size_t channels, const T* x, T* y, Winner<T>* winners) {
  const auto is_pair = [](const Axis& axis) {
    return axis.kernel == 2 && axis.taps_inside(0).size() == 2 &&
           axis.taps_inside(axis.output - 1).size() == 2;
  };
  gather(window, channels, [&](Range lines) {
    if (winners == nullptr && is_pair(window.rows) && is_pair(window.columns)) {
      TICKGRAPH_DISPATCH(largest_of_windows<2>(window, channels, lines, x, y));
    }
    if (winners == nullptr) {
      TICKGRAPH_DISPATCH(largest_of_windows<0>(window, channels, lines, x, y));
    }
    TICKGRAPH_DISPATCH(max_pool(window, channels, lines, x, y, winners));
  });
}
TICKGRAPH_INSTANTIATE(max_pool);

template <class T>
void max_pool_backward(const Window& window, std::size_t channels, const Winner<T>* winners,
                       const T* dy, T* dx, Write write) {
  scatter(window, channels, dx, write, [&](Range lines, Write how) {
    TICKGRAPH_DISPATCH(max_pool_backward(window, channels, lines, winners, dy, dx, how));
  });
}
TICKGRAPH_INSTANTIATE(max_pool_backward);

template <class T>
void average_pool(const Window& window, std::size_t channels, Divisor divisor, const T* x, T* y) {
  if (window.output_pixels() != window.batch || !tiles_exactly(window)) {
    return gather(window, channels, [&](Range lines) {
      TICKGRAPH_DISPATCH(average_pool(window, channels, lines, divisor, x, y));
    });
  }
  // A whole image may be millions of values, whose sum needs more care.
  const std::size_t taps = window.taps();
  gather(window, channels, [&](Range images) {
    for (std::size_t image = images.begin; image < images.end; ++image) {
      T* means = y + image * channels;
      column_sums(x + image * taps * channels, taps, channels, means, Write::store);
      scale(1 / static_cast<T>(taps), means, means, channels, Write::store);
    }
  });
}
TICKGRAPH_INSTANTIATE(average_pool);

template <class T>
void average_pool_backward(const Window& window, std::size_t channels, Divisor divisor, const T* dy,
                           T* dx, Write write) {
  scatter(window, channels, dx, write, [&](Range lines, Write how) {
    TICKGRAPH_DISPATCH(average_pool_backward(window, channels, lines, divisor, dy, dx, how));
  });
}
TICKGRAPH_INSTANTIATE(average_pool_backward);

}  // namespace tickgraph::kernels
#endif
