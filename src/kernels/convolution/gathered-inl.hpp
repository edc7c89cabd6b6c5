// The loops over tiles that packed and channelwise gathered products share.

#if defined(TICKGRAPH_KERNELS_GATHERED_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TICKGRAPH_KERNELS_GATHERED_INL
#undef TICKGRAPH_KERNELS_GATHERED_INL
#else
#define TICKGRAPH_KERNELS_GATHERED_INL
#endif

#include <algorithm>
#include <array>
#include <span>
#include <type_traits>

#include "kernels/convolution/strips-inl.hpp"
#include "kernels/tile-inl.hpp"
#include "kernels/window.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {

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

/// Computes the tiles of some rows and columns. `b_depths` is null, in its type, for a packed b.
template <std::size_t Rows, std::size_t Width, class T, class Depths, class Count>
HWY_NOINLINE void multiply_tiles(const GatheredProduct<T>& p, [[maybe_unused]] Depths b_depths,
                                 Range rows, Range columns, Count count) {
  for (std::size_t row = rows.begin; row < rows.end; row += Rows) {
    for (std::size_t column = columns.begin; column < columns.end; column += Width * lanes<T>) {
      Tile<T, Rows, Width> tile;
      if constexpr (std::is_null_pointer_v<Depths>) {
        const auto a = row_starts<Rows>(p.a, p.a_rows, row, p.rows);
        const T* b = p.b + column * p.depth;
        for (const std::size_t offset : std::span(p.a_depths, p.depth)) {
          tile.add_outer_product([&](auto i) TICKGRAPH_LAMBDA { return a[i][offset]; }, b);
          b += Width * lanes<T>;
        }
      } else {
        const auto a = row_starts<Rows>(p.a + column, p.a_rows, row, p.rows);
        for (std::size_t d = 0; d < p.depth; ++d) {
          tile.for_each([&](auto& sum, auto i, std::size_t j) TICKGRAPH_LAMBDA {
            sum = hn::MulAdd(load_in_strip<Width>(a[i] + p.a_depths[d], j, count),
                             load_in_strip<Width>(p.b + column + b_depths[d], j, count), sum);
          });
        }
      }
      finish_tile(tile, p.finish, row_starts<Rows>(p.c + column, p.c_rows, row, p.rows), column,
                  count);
    }
  }
}

template <std::size_t Rows, class T, class Depths>
HWY_INLINE void multiply_rows(const GatheredProduct<T>& p, Depths b_depths, Range rows) {
  const std::size_t rest = p.columns % full_strip<T>;
  const std::size_t whole = p.columns - rest;
  if (whole > 0) multiply_tiles<Rows, strip_vectors>(p, b_depths, rows, {0, whole}, Whole{});
  with_constant<strip_vectors>(divide_up(rest, lanes<T>), [&](auto width) TICKGRAPH_LAMBDA {
    multiply_tiles<Rows, width>(p, b_depths, rows, {whole, p.columns},
                                rest - (width - 1) * lanes<T>);
  });
}

template <class T, class Depths>
void multiply_strips(const GatheredProduct<T>& p, Depths b_depths) {
  constexpr std::size_t full = gathered_tile_rows;
  const std::size_t last = p.rows % full > full / 2 ? p.rows : p.rows - p.rows % full;
  // A last, narrower strip follows the others while their rows are still in the cache.
  for (std::size_t row = 0; row < last; row += 4 * full) {
    multiply_rows<full>(p, b_depths, {row, std::min(last, row + 4 * full)});
  }
  if (last < p.rows) multiply_rows<full / 2>(p, b_depths, {last, p.rows});
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
