// Products with many rows and columns: tiles of c from panels of b that stay in the first cache.

#if defined(TICKGRAPH_KERNELS_PRODUCT_TILED_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TICKGRAPH_KERNELS_PRODUCT_TILED_INL
#undef TICKGRAPH_KERNELS_PRODUCT_TILED_INL
#else
#define TICKGRAPH_KERNELS_PRODUCT_TILED_INL
#endif

#include <algorithm>

#include "kernels/pack-inl.hpp"
#include "kernels/product.hpp"
#include "kernels/tile-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {

/// The panels of b leave a third of a 32 KiB cache to the rows of a that stream past it.
inline constexpr std::size_t panel_bytes = std::size_t{20} * 1024;

/// A block of a, which every panel meets, takes about half of a small second cache.
inline constexpr std::size_t block_bytes = std::size_t{256} * 1024;

/// A matrix whose value (row, k) is `data[row * row_stride + k * step]`.
template <class T>
struct Strided {
  const T* data;
  std::size_t row_stride;
  std::size_t step;

  [[nodiscard]] HWY_INLINE Strided at(std::size_t row, std::size_t k) const {
    return {data + row * row_stride + k * step, row_stride, step};
  }
};

template <class T>
HWY_INLINE Strided<T> strided(const Factor<T>& factor) {
  return factor.transposed ? Strided<T>{factor.data, 1, factor.stride}
                           : Strided<T>{factor.data, factor.stride, 1};
}

/// The part of a product that a few neighbouring panels of b give. A panel is as wide as a tile.
template <class T>
struct Strip {
  Strided<T> a;
  const T* b;
  std::size_t b_stride;
  std::size_t panel_stride;
  std::size_t rows;
  std::size_t columns;
  std::size_t depth;
  Destination<T> to;
};

/// Computes the rows from `first` to `last`, a multiple of `Rows` apart.
template <std::size_t Rows, std::size_t Vectors, class T>
HWY_NOINLINE void run_tiles(const Strip<T>& strip, std::size_t first, std::size_t last) {
  constexpr std::size_t width = Vectors * lanes<T>;
  for (std::size_t row = first; row < last; row += Rows) {
    const T* a = strip.a.at(row, 0).data;
    const T* b = strip.b;
    for (std::size_t column = 0; column < strip.columns; column += width, b += strip.panel_stride) {
      if (strip.depth >= 64) {  // long enough for c to arrive meanwhile
        unroll<Rows>([&](auto i) TICKGRAPH_LAMBDA {
          __builtin_prefetch(strip.to.at(row + i, column + width - 1).c);
        });
      }
      Tile<T, Rows, Vectors> tile;
      tile.add_product(strip.depth, a, strip.a.row_stride, strip.a.step, b, strip.b_stride);
      tile.finish(strip.to.at(row, column), strip.columns - column);
    }
  }
}

template <std::size_t Vectors, class T>
HWY_INLINE void run_strip(const Strip<T>& strip) {
  // A tile of few rows waits on its own sums, so a short remainder shares with the tile before it.
  const std::size_t rows = strip.rows;
  std::size_t rest = rows % tile_rows;
  if (rest != 0 && rest < tile_rows / 2 && rows > tile_rows) rest += tile_rows;
  std::size_t row = rows - rest;
  if (row > 0) run_tiles<tile_rows, Vectors>(strip, 0, row);
  for (std::size_t count = rest > tile_rows ? rest / 2 : rest; row < rows;
       row += count, count = rows - row) {
    with_constant<tile_rows - 1>(count, [&](auto height) TICKGRAPH_LAMBDA {
      run_tiles<height, Vectors>(strip, row, row + height);
    });
  }
}

/// So few rows leave registers for tiles of twice the width, which read b in longer runs.
inline constexpr std::size_t wide_tile_rows = tile_rows == 8 ? 5 : 2;

/// Runs a strip of the caller's b where it lies.
template <class T>
HWY_INLINE void run_in_place(Strip<T>& strip) {
  constexpr std::size_t wide = 2 * tile_vectors * lanes<T>;
  if (strip.rows >= 2 && strip.rows <= wide_tile_rows && strip.columns >= wide) {
    const std::size_t rest = strip.columns % wide;
    strip.columns -= rest;
    strip.panel_stride = wide;
    with_constant<wide_tile_rows - 1>(strip.rows - 1, [&](auto more) TICKGRAPH_LAMBDA {
      run_tiles<more + 1, 2 * tile_vectors>(strip, 0, strip.rows);
    });
    strip.b += strip.columns;
    strip.to = strip.to.at(0, strip.columns);
    strip.columns = rest;
  }
  if (strip.columns > 0) run_strip<tile_vectors>(strip);
}

/// Runs a strip of the caller's b through a copy in `panels`.
template <std::size_t Vectors, class T>
HWY_INLINE void run_packed(Strip<T>& strip, bool transposed, T* panels) {
  constexpr std::size_t width = Vectors * lanes<T>;
  for (std::size_t column = 0; column < strip.columns; column += width) {
    const std::size_t columns = std::min(width, strip.columns - column);
    T* panel = panels + column * strip.depth;
    if (transposed) {
      pack_transposed_panel<Vectors>(strip.b + column * strip.b_stride, strip.b_stride, strip.depth,
                                     columns, panel);
    } else {
      pack_panel<Vectors>(strip.b + column, strip.b_stride, strip.depth, columns, panel);
    }
  }
  strip.b = panels;
  strip.b_stride = width;
  strip.panel_stride = width * strip.depth;
  run_strip<Vectors>(strip);
}

/// The size of even pieces of `count` that are at most `limit`, a multiple of `unit`.
HWY_INLINE std::size_t even_piece(std::size_t count, std::size_t limit, std::size_t unit) {
  if (count <= limit) return count;
  return divide_up(divide_up(count, divide_up(count, limit)), unit) * unit;
}

/// What the piece of the depth from `k` to `end` does to c: the first brings the bias, the others
/// add, and the last rectifies.
template <class T>
HWY_INLINE Destination<T> for_piece(Destination<T> to, std::size_t k, std::size_t end,
                                    std::size_t depth) {
  if (k > 0) to.bias = nullptr;
  to.add = to.add || k > 0;
  to.relu = to.relu && end == depth;
  return to;
}

/// How a product is cut up to suit the caches.
struct Blocking {
  bool transposed;  ///< whether b is, which the transpose of one column need not count as
  bool pack;
  std::size_t rows;
  std::size_t depth;
  std::size_t columns;
};

template <class T>
HWY_INLINE Blocking blocking_of(const Product<T>& product) {
  constexpr std::size_t width = tile_vectors * lanes<T>;
  constexpr std::size_t capacity = panel_bytes / sizeof(T);
  constexpr std::size_t max_depth = std::min<std::size_t>(capacity / width, 320);
  constexpr std::size_t max_rows = block_bytes / sizeof(T) / max_depth / tile_rows * tile_rows;

  const Strided<T> b = strided(product.b);
  const bool transposed = b.step != 1;
  const bool b_is_large = product.depth * b.row_stride > capacity;
  // With few rows, reading b is much of the work. Shallow, wide blocks read it nearly in order.
  const bool streams =
      b_is_large && !transposed && product.rows < 48 && product.columns > 2 * width;
  // Rows that lie whole pages apart all compete for one set of the cache.
  const bool collides = b.row_stride * sizeof(T) % 4096 == 0;
  // The weight gradient of a narrow layer: 64 whole rows of b fit the cache, and need no copy.
  const bool narrow = product.a.transposed && !transposed && 64 * b.row_stride <= capacity;
  // Beyond the second cache, wide tiles do best with the fewest rows of b under way at once.
  const bool is_far = product.depth * b.row_stride * sizeof(T) > 2 * block_bytes;
  const std::size_t shallow = streams && is_far && product.rows <= wide_tile_rows ? 16 : 64;
  const std::size_t depth = even_piece(product.depth, streams || narrow ? shallow : max_depth, 4);
  return {
      .transposed = transposed,
      .pack = transposed || (b_is_large && !narrow && product.rows > (collides ? tile_rows : 24)),
      .rows = even_piece(product.rows, max_rows, tile_rows),
      .depth = depth,
      .columns = capacity / width / depth * width};
}

/// Runs a block of a's rows and depth against every column of b.
template <class T>
HWY_INLINE void run_block(const Strip<T>& block, const Blocking& blocking) {
  constexpr std::size_t width = tile_vectors * lanes<T>;
  alignas(64) std::array<T, panel_bytes / sizeof(T)> panels;
  for (std::size_t column = 0, count = 0; column < block.columns; column += count) {
    count = std::min(blocking.columns, block.columns - column);
    // The last panel goes alone if only it needs a copy, or if it takes a narrower tile.
    if (count > width && (!blocking.pack || count % width <= lanes<T>)) count -= count % width;
    Strip<T> strip = block;
    strip.b += blocking.transposed ? column * block.b_stride : column;
    strip.columns = count;
    strip.to = block.to.at(0, column);
    if (count <= lanes<T>) {
      run_packed<1>(strip, blocking.transposed, panels.data());
    } else if (blocking.pack || count < width) {
      run_packed<tile_vectors>(strip, blocking.transposed, panels.data());
    } else {
      run_in_place(strip);
    }
  }
}

template <class T>
HWY_NOINLINE void multiply_tiled(const Product<T>& product, const Destination<T>& to) {
  const Blocking blocking = blocking_of(product);
  for (std::size_t row = 0; row < product.rows; row += blocking.rows) {
    for (std::size_t k = 0; k < product.depth; k += blocking.depth) {
      const std::size_t end = std::min(product.depth, k + blocking.depth);
      run_block<T>({.a = strided(product.a).at(row, k),
                    .b = strided(product.b).at(k, 0).data,
                    .b_stride = product.b.stride,
                    .panel_stride = tile_vectors * lanes<T>,
                    .rows = std::min(blocking.rows, product.rows - row),
                    .columns = product.columns,
                    .depth = end - k,
                    .to = for_piece(to, k, end, product.depth).at(row, 0)},
                   blocking);
    }
  }
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
