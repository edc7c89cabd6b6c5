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

/// A panel of b leaves a third of a 32 KiB cache to the rows of a that stream past it.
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

/// The part of a product that one panel of b gives.
template <class T>
struct Strip {
  Strided<T> a;
  const T* b;
  std::size_t b_stride;
  std::size_t depth;
  std::size_t columns;
  Destination<T> to;
};

/// Computes the rows from `first` to `last`, a multiple of `Rows` apart.
template <std::size_t Rows, std::size_t Vectors, class T>
HWY_NOINLINE void run_tiles(const Strip<T>& strip, std::size_t first, std::size_t last) {
  for (std::size_t row = first; row < last; row += Rows) {
    Tile<T, Rows, Vectors> tile;
    tile.add_product(strip.depth, strip.a.at(row, 0).data, strip.a.row_stride, strip.a.step,
                     strip.b, strip.b_stride);
    tile.finish(strip.to.at(row, 0), strip.columns);
  }
}

template <std::size_t Vectors, class T>
HWY_INLINE void run_strip(const Strip<T>& strip, std::size_t rows) {
  // A tile of few rows waits on its own sums, so a short remainder shares with the tile before it.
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

/// Runs a strip whose `b` is still the caller's, through a copy if it must or if `pack` says so.
template <std::size_t Vectors, class T>
HWY_INLINE void run_panel(Strip<T> strip, std::size_t rows, bool transposed, bool pack, T* panel) {
  if (pack || strip.columns < Vectors * lanes<T>) {
    (transposed
         ? pack_transposed_panel<Vectors, T>
         : pack_panel<Vectors, T>)(strip.b, strip.b_stride, strip.depth, strip.columns, panel);
    strip.b = panel;
    strip.b_stride = Vectors * lanes<T>;
  }
  run_strip<Vectors>(strip, rows);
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

template <class T>
HWY_NOINLINE void multiply_tiled(const Product<T>& product, const Destination<T>& to) {
  constexpr std::size_t width = tile_vectors * lanes<T>;
  constexpr std::size_t max_depth = std::min<std::size_t>(panel_bytes / sizeof(T) / width, 320);
  alignas(64) std::array<T, max_depth * width> panel;

  const Strided<T> a = strided(product.a);
  const Strided<T> b = strided(product.b);
  const bool transposed = product.b.transposed;
  const bool b_is_small = product.depth * product.b.stride * sizeof(T) <= panel_bytes;
  const bool pack = transposed || (product.rows > 2 * tile_rows && !b_is_small);
  const std::size_t depth_step = even_piece(product.depth, pack || b_is_small ? max_depth : 32, 4);
  const std::size_t row_step = even_piece(
      product.rows, block_bytes / sizeof(T) / max_depth / tile_rows * tile_rows, tile_rows);

  for (std::size_t row = 0; row < product.rows; row += row_step) {
    const std::size_t rows = std::min(row_step, product.rows - row);
    for (std::size_t k = 0; k < product.depth; k += depth_step) {
      const std::size_t depth = std::min(depth_step, product.depth - k);
      const Destination<T> piece = for_piece(to, k, k + depth, product.depth);
      for (std::size_t column = 0; column < product.columns; column += width) {
        const Strip<T> strip{a.at(row, k),
                             b.at(k, column).data,
                             product.b.stride,
                             depth,
                             std::min(width, product.columns - column),
                             piece.at(row, column)};
        if (strip.columns > lanes<T>) {
          run_panel<tile_vectors>(strip, rows, transposed, pack, panel.data());
        } else {
          run_panel<1>(strip, rows, transposed, pack, panel.data());
        }
      }
    }
  }
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
