#include "kernels/convolution/gathered.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include <cstdint>
#include <span>
#include "kernels/dispatch.hpp"
#include "kernels/window.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/convolution/gathered.cpp"
#include <hwy/foreach_target.h>

#include "kernels/convolution/strips-inl.hpp"
#include "kernels/pack-inl.hpp"
#include "kernels/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {

/// Packs a factor whose rows are contiguous. It reads a few whole rows at a time, which the
/// processor prefetches far better than a walk down one strip.
template <class T>
void pack_rows(const Unpacked<T> b, T* packed) {
  constexpr std::size_t band = 8;
  for (std::size_t first = 0; first < b.depth; first += band) {
    const std::size_t last = std::min(b.depth, first + band);
    std::size_t column = 0;
    for (; column + full_strip<T> <= b.columns; column += full_strip<T>) {
      T* strip = packed + column * b.depth;
      for (std::size_t d = first; d < last; ++d) {
        const T* from = b.data + b.rows[d] + column;
        unroll<strip_vectors>([&](auto j) TICKGRAPH_LAMBDA {
          store(load(from + j * lanes<T>), strip + d * full_strip<T> + j * lanes<T>);
        });
      }
    }
    const std::size_t width = strip_width<T>(column, b.columns);
    T* strip = packed + column * b.depth;
    for_each_vector<T>(b.columns - column, [&](std::size_t j, auto count) TICKGRAPH_LAMBDA {
      for (std::size_t d = first; d < last; ++d) {
        store(load(b.data + b.rows[d] + column + j, count), strip + d * width + j);
      }
    });
  }
}

/// Packs a factor that is stored as its transpose, by runs of rows that follow one another.
template <class T>
void pack_columns(const Unpacked<T> b, T* packed) {
  for (std::size_t first = 0, last = 1; first < b.depth; first = last++) {
    while (last < b.depth && b.rows[last] == b.rows[last - 1] + 1) ++last;
    for (std::size_t column = 0; column < b.columns; column += full_strip<T>) {
      const std::size_t width = strip_width<T>(column, b.columns);
      with_constant<strip_vectors>(width / lanes<T>, [&](auto vectors) TICKGRAPH_LAMBDA {
        pack_transposed_panel<vectors>(b.data + b.rows[first] + column * b.column_step,
                                       b.column_step, last - first, b.columns - column,
                                       packed + column * b.depth + first * width);
      });
    }
  }
}

template <class T>
void pack(const Unpacked<T>& b, T* packed) {
  b.column_step == 1 ? HWY_NAMESPACE::pack_rows(b, packed) : HWY_NAMESPACE::pack_columns(b, packed);
}

template <class T>
bool is_one_strip(std::size_t columns) {
  return columns == strip_width<T>(0, columns);
}

/// The starts of `Rows` rows from `row` on. Where the rows run out, the last one repeats.
template <std::size_t Rows, class T>
HWY_INLINE std::array<T*, Rows> row_starts(T* data, const std::size_t* offsets, std::size_t row,
                                           std::size_t rows) {
  std::array<T*, Rows> starts;
  if (row + Rows <= rows) {
    unroll<Rows>([&](auto i) TICKGRAPH_LAMBDA { starts[i] = data + offsets[row + i]; });
  } else {
    unroll<Rows>([&](auto i)
                     TICKGRAPH_LAMBDA { starts[i] = data + offsets[std::min(row + i, rows - 1)]; });
  }
  return starts;
}

/// Reads the vector at `column` of a strip. Only the last of them is limited to `count` values.
template <std::size_t Width, class T, class Count>
HWY_INLINE Vector<T> load_in_strip(const T* strip, std::size_t column, Count count) {
  return column < (Width - 1) * lanes<T> ? load(strip + column) : load(strip + column, count);
}

/// `finish_vector` for a whole tile, with each test made once. A row may be given twice, since
/// every load comes before the first store.
template <class T, std::size_t Rows, std::size_t Width, class Count>
HWY_INLINE void finish_tile(Tile<T, Rows, Width>& tile, const Finish<T>& finish,
                            const std::array<T*, Rows>& c, std::size_t column, Count count) {
  if (finish.write == Write::add) {
    tile.for_each([&](auto& sum, auto i, std::size_t j) TICKGRAPH_LAMBDA {
      sum = hn::Add(sum, load_in_strip<Width>(c[i], j, count));
    });
  }
  if (finish.bias != nullptr) {
    tile.for_each([&](auto& sum, auto /*row*/, std::size_t j) TICKGRAPH_LAMBDA {
      sum = hn::Add(sum, load_in_strip<Width>(finish.bias + column, j, count));
    });
  }
  if (finish.limits) {
    tile.for_each([&](auto& sum, auto /*row*/, auto /*column*/)
                      TICKGRAPH_LAMBDA { sum = limit(sum, finish); });
  }
  tile.for_each([&](auto& sum, auto i, std::size_t j) TICKGRAPH_LAMBDA {
    j < (Width - 1) * lanes<T> ? store(sum, c[i] + j) : store(sum, c[i] + j, count);
  });
}

/// Computes the tiles of some rows and columns.
template <std::size_t Rows, std::size_t Width, class T, class Count>
HWY_NOINLINE void multiply_tiles(const GatheredProduct<T>& p, Range rows, Range columns,
                                 Count count) {
  constexpr std::size_t strip_lines = divide_up(Width * lanes<T>, line<T>);
  // The first tiles of a strip each fetch a part of its successor. Where there are enough of them,
  // they take less than a cache line in each step, which main memory can keep up with.
  const std::size_t spread =
      std::bit_floor(std::clamp<std::size_t>(p.rows / gathered_tile_rows / strip_lines, 1, 4));
  const std::size_t step = 64 / spread;
  for (std::size_t row = rows.begin; row < rows.end; row += Rows) {
    for (std::size_t column = columns.begin; column < columns.end; column += Width * lanes<T>) {
      const auto a = row_starts<Rows>(p.a, p.a_rows, row, p.rows);
      const T* b = p.b + column * p.depth;
      const std::size_t part = row / gathered_tile_rows;
      auto ahead = reinterpret_cast<std::uintptr_t>(b);
      if (p.more_follows && part < strip_lines * spread)
        ahead += (p.columns * sizeof(T) + part * step) * p.depth;
      Tile<T, Rows, Width> tile;
      for (const std::size_t offset : std::span(p.a_depths, p.depth)) {
        tile.add_outer_product([&](auto i) TICKGRAPH_LAMBDA { return a[i][offset]; }, b);
        b += Width * lanes<T>;
        if constexpr (std::is_same_v<Count, Whole>) {
          // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the end of the array.
          __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);
          ahead += step;
        }
      }
      finish_tile(tile, p.finish, row_starts<Rows>(p.c + column, p.c_rows, row, p.rows), column,
                  count);
    }
  }
}

/// Covers some rows with tiles, of which the last may be of half the height.
template <std::size_t Width, class T, class Count>
HWY_INLINE void multiply_strips(const GatheredProduct<T>& p, Range rows, Range columns,
                                Count count) {
  // Two multipliers with a latency of four need more than eight sums.
  constexpr std::size_t full = Width == 1 ? 10 : gathered_tile_rows;
  const std::size_t rest = rows.size() % full;
  const std::size_t middle = rest > full / 2 ? rows.end : rows.end - rest;
  multiply_tiles<full, Width>(p, {rows.begin, middle}, columns, count);
  if (middle < rows.end) multiply_tiles<full / 2, Width>(p, {middle, rows.end}, columns, count);
}

template <class T>
void multiply_gathered(const GatheredProduct<T>& p) {
  const std::size_t rest = p.columns % full_strip<T>;
  const std::size_t whole = p.columns - rest;
  // A last, narrower strip follows the others while their rows are still in the cache.
  const std::size_t band = rest == 0 || whole == 0 ? p.rows : 5 * gathered_tile_rows;
  for (std::size_t row = 0; row < p.rows; row += band) {
    const Range rows{row, std::min(p.rows, row + band)};
    if (whole > 0) multiply_strips<strip_vectors>(p, rows, {0, whole}, Whole{});
    with_constant<strip_vectors>(divide_up(rest, lanes<T>), [&](auto width) TICKGRAPH_LAMBDA {
      multiply_strips<width>(p, rows, {whole, p.columns}, rest - (width - 1) * lanes<T>);
    });
  }
}

template <std::size_t Columns, class T>
HWY_NOINLINE void multiply_narrow_tiles(const GatheredProduct<T> p, std::size_t run,
                                        std::size_t column) {
  constexpr std::size_t height = Columns == 1 ? 8 : 4;
  for (std::size_t row = 0; row < p.rows; row += height) {
    const auto a = row_starts<height>(p.a, p.a_rows, row, p.rows);
    Tile<T, height, Columns> tile;
    for (std::size_t d = 0; d < p.depth; d += run) {
      const std::size_t offset = p.a_depths[d];
      const T* b = p.b + column * p.depth + d;
      for_each_vector<T>(run, [&](std::size_t k, auto count) TICKGRAPH_LAMBDA {
        std::array<Vector<T>, Columns> right;
        unroll<Columns>([&](auto j)
                            TICKGRAPH_LAMBDA { right[j] = load(b + j * p.depth + k, count); });
        unroll<height>([&](auto i) TICKGRAPH_LAMBDA {
          const auto left = load(a[i] + offset + k, count);
          unroll<Columns>([&](auto j) TICKGRAPH_LAMBDA {
            tile.sums[i][j] = hn::MulAdd(left, right[j], tile.sums[i][j]);
          });
        });
      });
    }
    std::array<std::array<T, height>, Columns> sums;
    unroll<Columns * height / block_lanes<T>>([&](auto k) TICKGRAPH_LAMBDA {
      constexpr std::size_t first = k / Columns * block_lanes<T>;
      Square<T> square;
      unroll<block_lanes<T>>(
          [&](auto i) TICKGRAPH_LAMBDA { square[i] = tile.sums[first + i][k % Columns]; });
      store_sums_of_lanes(square, &sums[k % Columns][first]);
    });
    for (std::size_t i = 0; i < std::min(height, p.rows - row); ++i) {
      T* c = p.c + p.c_rows[row + i];
      for (std::size_t j = 0; j < Columns; ++j)
        c[column + j] = p.finish.of(sums[j][i], c, column + j);
    }
  }
}

template <class T>
void multiply_narrow(const GatheredProduct<T>& p, std::size_t run) {
  constexpr std::size_t most = strip_vectors == 4 ? 4 : 3;
  for (std::size_t column = 0; column < p.columns; column += most) {
    with_constant<most>(std::min(most, p.columns - column), [&](auto columns) TICKGRAPH_LAMBDA {
      multiply_narrow_tiles<columns>(p, run, column);
    });
  }
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {

template <class T>
void pack(const Unpacked<T>& b, T* packed) {
  TICKGRAPH_DISPATCH(pack(b, packed));
}
TICKGRAPH_INSTANTIATE(pack);

template <class T>
bool is_one_strip(std::size_t columns) {
  TICKGRAPH_DISPATCH(is_one_strip<T>(columns));
}
TICKGRAPH_INSTANTIATE(is_one_strip);

template <class T>
void multiply_gathered(const GatheredProduct<T>& product) {
  TICKGRAPH_DISPATCH(multiply_gathered(product));
}
TICKGRAPH_INSTANTIATE(multiply_gathered);

template <class T>
void multiply_narrow(const GatheredProduct<T>& product, std::size_t run) {
  TICKGRAPH_DISPATCH(multiply_narrow(product, run));
}
TICKGRAPH_INSTANTIATE(multiply_narrow);

}  // namespace tickgraph::kernels
#endif
