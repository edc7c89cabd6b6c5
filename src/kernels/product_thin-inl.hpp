// Products with too few rows or columns to fill a tile, or to repay copying a panel.

#if defined(TICKGRAPH_KERNELS_PRODUCT_THIN_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TICKGRAPH_KERNELS_PRODUCT_THIN_INL
#undef TICKGRAPH_KERNELS_PRODUCT_THIN_INL
#else
#define TICKGRAPH_KERNELS_PRODUCT_THIN_INL
#endif

#include <algorithm>

#include "kernels/product_tiled-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {

/// Sums that must be under way at once to keep two multipliers with a latency of four busy.
inline constexpr std::size_t busy_sums = 8;

/// `Vectors` vectors of one row of c, the last with `count` values. A narrow piece splits the depth
/// between several sums.
template <std::size_t Vectors, class T, class Count>
HWY_INLINE void row_piece(const T* a, std::size_t step, const T* b, std::size_t b_stride,
                          std::size_t depth, std::size_t column, Count count,
                          const Destination<T>& to) {
  b += column;
  constexpr std::size_t splits = std::min<std::size_t>(busy_sums / Vectors, 4);
  Tile<T, splits, Vectors> tile;
  const auto add_row = [&](auto split) TICKGRAPH_LAMBDA {
    const auto left = splat(*a);
    unroll<Vectors>([&](auto j) TICKGRAPH_LAMBDA {
      const auto right = j + 1 < Vectors ? load(b + j * lanes<T>) : load(b + j * lanes<T>, count);
      tile.sums[split][j] = hn::MulAdd(left, right, tile.sums[split][j]);
    });
    a += step;
    b += b_stride;
  };
  for (; depth >= splits; depth -= splits) unroll<splits>(add_row);
  for (; depth > 0; --depth) add_row(Constant<0>{});

  Tile<T, 1, Vectors> total;
  unroll<Vectors>([&](auto j) TICKGRAPH_LAMBDA {
    auto& sum = total.sums[0][j] = tile.sums[0][j];
    unroll<splits - 1>([&](auto i) TICKGRAPH_LAMBDA { sum = hn::Add(sum, tile.sums[i + 1][j]); });
  });
  if constexpr (std::is_same_v<Count, Whole>) {
    total.finish(to.at(0, column));
  } else {
    unroll<Vectors - 1>([&](auto j) TICKGRAPH_LAMBDA {
      to.finish(total.sums[0][j], 0, column + j * lanes<T>, Whole{});
    });
    to.finish(total.sums[0][Vectors - 1], 0, column + (Vectors - 1) * lanes<T>, count);
  }
}

/// One row of c from a row of a and an untransposed b.
template <class T>
HWY_INLINE void multiply_row(Strided<T> a, const T* b, std::size_t b_stride, std::size_t depth,
                             std::size_t columns, const Destination<T>& to) {
  std::size_t column = 0;
  const auto piece = [&](auto vectors, auto count) TICKGRAPH_LAMBDA {
    row_piece<vectors>(a.data, a.step, b, b_stride, depth, column, count, to);
    column += vectors * lanes<T>;
  };
  const auto fits = [&](std::size_t vectors) { return column + vectors * lanes<T> <= columns; };
  while (fits(busy_sums)) piece(Constant<busy_sums>{}, Whole{});
  if (fits(4)) piece(Constant<4>{}, Whole{});
  if (fits(2)) piece(Constant<2>{}, Whole{});
  if (column + lanes<T> < columns) piece(Constant<2>{}, columns - column - lanes<T>);
  if (column < columns) piece(Constant<1>{}, columns - column);
}

/// `multiply_row` for a b of any size. A large one is read a few whole rows at a time, in the order
/// of memory.
template <class T>
HWY_NOINLINE void multiply_long_row(Strided<T> a, const T* b, std::size_t b_stride,
                                    std::size_t depth, std::size_t columns,
                                    const Destination<T>& to) {
  const std::size_t few_rows = columns * sizeof(T) < 2048 ? 32 : 8;
  const std::size_t depth_step = columns > busy_sums * lanes<T> ? few_rows : 1024;
  for (std::size_t k = 0; k < depth; k += depth_step) {
    const std::size_t end = std::min(depth, k + depth_step);
    multiply_row(a.at(0, k), b + k * b_stride, b_stride, end - k, columns,
                 for_piece(to, k, end, depth));
  }
}

inline constexpr std::size_t dot_rows = tile_rows - 3;
inline constexpr std::size_t dot_columns = 4;

/// How many columns of dot products wait on the stack at a time.
inline constexpr std::size_t dot_chunk = 128;

/// sums[i][j] = the dot product of row i of `few` and row j of `many`, with rows of `sums` lying
/// `dot_chunk` apart.
template <std::size_t Rows, class T>
HWY_NOINLINE void dot_products(const T* few, std::size_t few_stride, const T* many,
                               std::size_t many_stride, std::size_t count, std::size_t depth,
                               T* sums) {
  for (std::size_t first = 0; first < count; first += dot_columns) {
    std::array<const T*, dot_columns> starts;
    unroll<dot_columns>([&](auto j) TICKGRAPH_LAMBDA {
      starts[j] = many + std::min(first + j, count - 1) * many_stride;
    });
    Tile<T, Rows, dot_columns> tile;
    for_each_vector<T>(depth, [&](std::size_t k, auto values) TICKGRAPH_LAMBDA {
      std::array<Vector<T>, Rows> left;
      unroll<Rows>([&](auto i)
                       TICKGRAPH_LAMBDA { left[i] = load(few + i * few_stride + k, values); });
      unroll<dot_columns>([&](auto j) TICKGRAPH_LAMBDA {
        const auto right = load(starts[j] + k, values);
        unroll<Rows>([&](auto i) TICKGRAPH_LAMBDA {
          tile.sums[i][j] = hn::MulAdd(left[i], right, tile.sums[i][j]);
        });
      });
    });
    constexpr std::size_t side = block_lanes<T>;
    unroll<Rows * dot_columns / side>([&](auto group) TICKGRAPH_LAMBDA {
      constexpr std::size_t row = group * side / dot_columns;
      constexpr std::size_t column = group * side % dot_columns;
      Square<T> square;
      unroll<side>([&](auto j) TICKGRAPH_LAMBDA { square[j] = tile.sums[row][column + j]; });
      store_sums_of_lanes(square, sums + row * dot_chunk + first + column);
    });
  }
}

template <class T>
HWY_INLINE void dot_products(std::size_t rows, const T* few, std::size_t few_stride, const T* many,
                             std::size_t many_stride, std::size_t count, std::size_t depth,
                             T* sums) {
  with_constant<dot_rows>(rows, [&](auto height) TICKGRAPH_LAMBDA {
    dot_products<height>(few, few_stride, many, many_stride, count, depth, sums);
  });
}

/// A few rows of an untransposed a times a transposed b, so that both run along the depth.
template <class T>
HWY_NOINLINE void multiply_by_dots(const Product<T>& product, const Destination<T>& to) {
  HWY_ALIGN std::array<T, dot_rows * dot_chunk> sums;
  const Factor<T> a = product.a;
  const Factor<T> b = product.b;
  for (std::size_t column = 0; column < product.columns; column += dot_chunk) {
    const std::size_t columns = std::min(dot_chunk, product.columns - column);
    const std::size_t height = even_piece(product.rows, dot_rows, 1);
    for (std::size_t row = 0; row < product.rows; row += height) {
      const std::size_t rows = std::min(height, product.rows - row);
      dot_products(rows, a.data + row * a.stride, a.stride, b.data + column * b.stride, b.stride,
                   columns, product.depth, sums.data());
      finish_rows(sums.data(), dot_chunk, rows, columns, to.at(row, column));
    }
  }
}

/// Finishes the first `rows` values of one column of c.
template <class T>
HWY_NOINLINE void finish_column(const T* sums, std::size_t rows,
                                const Destination<T>& destination) {
  const Destination<T> to = destination;
  for (std::size_t row = 0; row < rows; ++row) to.finish(sums[row], row);
}

/// Fewer columns than a vector has lanes, and at most `dot_rows` unless a is transposed. They are
/// computed as rows of the transposed product, so that the vectors run along a.
template <class T>
HWY_NOINLINE void multiply_narrow(const Product<T>& product, const Destination<T>& to) {
  constexpr std::size_t max_depth = 512;
  HWY_ALIGN std::array<T, lanes<T> * dot_chunk> sums;
  HWY_ALIGN std::array<T, dot_rows * max_depth> b_columns;
  const Strided<T> a = strided(product.a);
  for (std::size_t k = 0; k < product.depth; k += max_depth) {
    const std::size_t depth = std::min(max_depth, product.depth - k);
    const Destination<T> piece = for_piece(to, k, k + depth, product.depth);
    const Strided<T> b = strided(product.b).at(k, 0);
    Strided<T> few{b.data, b.step, b.row_stride};
    if (few.step != 1 && !product.a.transposed) {
      kernels::transpose(b.data, b.row_stride, depth, product.columns, b_columns.data(), max_depth);
      few = {b_columns.data(), max_depth, 1};
    }
    for (std::size_t row = 0; row < product.rows; row += dot_chunk) {
      const std::size_t rows = std::min(dot_chunk, product.rows - row);
      const T* many = a.at(row, k).data;
      if (!product.a.transposed) {
        dot_products(product.columns, few.data, few.row_stride, many, a.row_stride, rows, depth,
                     sums.data());
      } else if (product.columns == 1) {
        multiply_long_row(few, many, a.step, depth, rows, {.c = sums.data()});
      } else {
        const Factor<T> left{b.data, product.b.stride, !product.b.transposed};
        multiply_tiled<T>({product.columns, rows, depth, left, {many, a.step}},
                          {.c = sums.data(), .stride = dot_chunk});
      }
      for (std::size_t j = 0; j < product.columns; ++j)
        finish_column(&sums[j * dot_chunk], rows, piece.at(row, j));
    }
  }
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
