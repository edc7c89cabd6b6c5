#include "kernels/convolution/gathered.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "kernels/dispatch.hpp"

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
  if (b.scale == nullptr) return;
  for_each_vector<T>(b.columns, [&](std::size_t column, auto count) TICKGRAPH_LAMBDA {
    const std::size_t start = column - column % full_strip<T>;
    const std::size_t width = strip_width<T>(start, b.columns);
    const auto scale = load(b.scale + column, count);
    T* at = packed + start * b.depth + (column - start);
    for (std::size_t d = b.depth; d > 0; --d, at += width) store(hn::Mul(load(at), scale), at);
  });
}

/// `finish_vector` for a whole tile, with each test made once. A row may be given twice, since
/// every load comes before the first store. Only the last vector is limited to `count`.
template <class T, std::size_t Rows, std::size_t Width, class Count>
HWY_INLINE void finish_tile(Tile<T, Rows, Width>& tile, const Finish<T>& finish,
                            const std::array<T*, Rows>& c, std::size_t column, Count count) {
  constexpr std::size_t last = (Width - 1) * lanes<T>;
  const auto read = [&](const T* row, std::size_t j) TICKGRAPH_LAMBDA {
    return j < last ? load(row + j) : load(row + j, count);
  };
  if (finish.write == Write::add) {
    tile.for_each([&](auto& sum, auto i, std::size_t j)
                      TICKGRAPH_LAMBDA { sum = hn::Add(sum, read(c[i], j)); });
  }
  if (finish.bias != nullptr) {
    tile.for_each([&](auto& sum, auto /*row*/, std::size_t j)
                      TICKGRAPH_LAMBDA { sum = hn::Add(sum, read(finish.bias + column, j)); });
  }
  if (finish.limits) {
    tile.for_each([&](auto& sum, auto /*row*/, auto /*column*/)
                      TICKGRAPH_LAMBDA { sum = limit(sum, finish); });
  }
  tile.for_each([&](auto& sum, auto i, std::size_t j) TICKGRAPH_LAMBDA {
    j < last ? store(sum, c[i] + j) : store(sum, c[i] + j, count);
  });
}

/// Computes the tiles from `row` on, in the strips of `Width` vectors from `begin` to `end`. Where
/// the rows run out, the last one is computed again.
template <std::size_t Rows, std::size_t Width, bool Channelwise, class T, class Count>
HWY_NOINLINE void multiply_tiles(const GatheredProduct<T>& p, std::size_t row, std::size_t begin,
                                 std::size_t end, Count count) {
  std::array<std::size_t, Rows> rows;
  unroll<Rows>([&](auto i) TICKGRAPH_LAMBDA { rows[i] = std::min(row + i, p.rows - 1); });
  for (std::size_t column = begin; column < end; column += Width * lanes<T>) {
    std::array<const T*, Rows> a;
    unroll<Rows>([&](auto i) TICKGRAPH_LAMBDA {
      a[i] = p.a + p.a_rows[rows[i]] + (Channelwise ? column : 0);
    });
    Tile<T, Rows, Width> tile;
    const T* b = p.packed_b + column * p.depth;
    for (const std::size_t offset : std::span(p.a_depths, p.depth)) {
      if constexpr (Channelwise) {
        tile.for_each([&](auto& sum, auto i, std::size_t j) TICKGRAPH_LAMBDA {
          sum = hn::MulAdd(load(a[i] + offset + j), load(b + j), sum);
        });
      } else {
        tile.add_outer_product([&](auto i) TICKGRAPH_LAMBDA { return a[i][offset]; }, b);
      }
      b += Width * lanes<T>;
    }
    std::array<T*, Rows> c;
    unroll<Rows>([&](auto i) TICKGRAPH_LAMBDA { c[i] = p.c + p.c_rows[rows[i]] + column; });
    finish_tile(tile, p.finish, c, column, count);
  }
}

template <std::size_t Rows, bool Channelwise, class T>
HWY_INLINE void multiply_rows(const GatheredProduct<T>& p, std::size_t row) {
  const std::size_t rest = p.columns % full_strip<T>;
  const std::size_t whole = p.columns - rest;
  if (whole > 0) multiply_tiles<Rows, strip_vectors, Channelwise>(p, row, 0, whole, Whole{});
  if (rest == 0) return;
  with_constant<strip_vectors>(divide_up(rest, lanes<T>), [&](auto width) TICKGRAPH_LAMBDA {
    multiply_tiles<Rows, width, Channelwise>(p, row, whole, p.columns,
                                             rest - (width - 1) * lanes<T>);
  });
}

template <bool Channelwise, class T>
void multiply_all_rows(const GatheredProduct<T>& p) {
  constexpr std::size_t half = gathered_tile_rows / 2;
  std::size_t row = 0;
  for (; row + half < p.rows; row += gathered_tile_rows) {
    multiply_rows<gathered_tile_rows, Channelwise>(p, row);
  }
  if (row < p.rows) multiply_rows<half, Channelwise>(p, row);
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
void multiply_gathered(const GatheredProduct<T>& product) {
  if (product.channelwise) {
    TICKGRAPH_DISPATCH(multiply_all_rows<true>(product));
  }
  TICKGRAPH_DISPATCH(multiply_all_rows<false>(product));
}
TICKGRAPH_INSTANTIATE(multiply_gathered);

}  // namespace tickgraph::kernels
#endif
