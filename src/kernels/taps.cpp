#include "kernels/taps.hpp"

#include <algorithm>
#include <array>

#include "kernels/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/taps.cpp"
#include <hwy/foreach_target.h>

#include "kernels/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {
namespace {

/// Where one tap of each of a tile's rows lies. Past the last of `count` rows, that one repeats.
template <std::size_t Rows, class T>
HWY_INLINE std::array<const T*, Rows> steps_at(const TapProduct<T>& p, std::ptrdiff_t position,
                                               std::size_t count) {
  const auto depth = static_cast<std::ptrdiff_t>(p.depth);
  std::array<const T*, Rows> steps;
  if (count == Rows && (position >= 0 || position + std::ptrdiff_t{Rows - 1} * p.stride < 0))
      [[likely]] {
    const std::ptrdiff_t pitch = position >= 0 ? depth : p.past_stride;
    const T* start = (position >= 0 ? p.block : p.past) + position * pitch;
    unroll<Rows>([&](auto i)
                     TICKGRAPH_LAMBDA { steps[i] = start + std::ptrdiff_t{i} * p.stride * pitch; });
    return steps;
  }
  unroll<Rows>([&](auto i) TICKGRAPH_LAMBDA {
    steps[i] = position >= 0 ? p.block + position * depth : p.past + position * p.past_stride;
    if (i + 1 < count) position += p.stride;
  });
  return steps;
}

/// `Vectors` vectors of every row of y, the last with `count` values.
template <std::size_t Rows, std::size_t Vectors, class T, class Count>
HWY_NOINLINE void multiply_tap_strip(const TapProduct<T>& p, std::size_t column, Count count) {
  const auto load_at = [&](const T* row, std::size_t j) TICKGRAPH_LAMBDA {
    return j + lanes<T> < Vectors * lanes<T> ? load(row + j) : load(row + j, count);
  };
  const std::size_t columns = p.columns;
  const std::size_t depth = p.depth;
  for (std::size_t row = 0; row < p.rows; row += Rows) {
    const std::size_t height = std::min(Rows, p.rows - row);
    Tile<T, Rows, Vectors> tile;
    if (p.bias != nullptr) {
      tile.for_each([&](auto& sum, auto /*i*/, std::size_t j)
                        TICKGRAPH_LAMBDA { sum = load_at(p.bias + column, j); });
    }
    const T* w = p.w + column;
    std::ptrdiff_t position = p.first + static_cast<std::ptrdiff_t>(row) * p.stride;
    for (std::size_t tap = p.taps; tap > 0; --tap, position += p.dilation) {
      const auto steps = steps_at<Rows>(p, position, height);
      for (std::size_t k = 0; k < depth; ++k, w += columns) {
        tile.for_each([&](auto& sum, std::size_t i, std::size_t j) TICKGRAPH_LAMBDA {
          sum = hn::MulAdd(splat(steps[i][k]), load_at(w, j), sum);
        });
      }
    }
    T* const y = p.y + row * columns + column;
    if (p.write == Write::add) {
      tile.for_each([&](auto& sum, std::size_t i, std::size_t j) TICKGRAPH_LAMBDA {
        if (i < height) [[likely]]
          sum = hn::Add(sum, load_at(y + i * columns, j));
      });
    }
    tile.for_each([&](auto& sum, std::size_t i, std::size_t j) TICKGRAPH_LAMBDA {
      if (i >= height) [[unlikely]]
        return;
      T* to = y + i * columns + j;
      j + lanes<T> < Vectors* lanes<T> ? store(sum, to) : store(sum, to, count);
    });
  }
}

template <class T>
void multiply_taps(const TapProduct<T>& p) {
  std::size_t column = 0;
  for (; column + 2 * lanes<T> <= p.columns; column += 2 * lanes<T>)
    multiply_tap_strip<tile_rows == 8 ? 8 : 4, 2>(p, column, Whole{});
  if (column + lanes<T> <= p.columns) {
    multiply_tap_strip<8, 1>(p, column, Whole{});
    column += lanes<T>;
  }
  if (column < p.columns) multiply_tap_strip<8, 1>(p, column, p.columns - column);
}

}  // namespace
}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {

template <class T>
void multiply_taps(const TapProduct<T>& product) {
  TICKGRAPH_DISPATCH(multiply_taps(product));
}
TICKGRAPH_INSTANTIATE(multiply_taps);

}  // namespace tickgraph::kernels
#endif
