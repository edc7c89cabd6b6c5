#include "kernels/convolution/gathered.hpp"

#include <algorithm>
#include <array>

#include "kernels/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/convolution/gathered.cpp"
#include <hwy/foreach_target.h>

#include "kernels/convolution/gathered-inl.hpp"
#include "kernels/pack-inl.hpp"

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

template <std::size_t Columns, class T>
HWY_NOINLINE void multiply_narrow_tiles(const GatheredProduct<T> p) {
  constexpr std::size_t height = Columns == 1 ? 8 : 4;
  for (std::size_t row = 0; row < p.rows; row += height) {
    const auto a = row_starts<height>(p.a, p.a_rows, row, p.rows);
    Tile<T, height, Columns> tile;
    for (std::size_t d = 0; d < p.depth; d += lanes<T>) {
      tile.for_each([&](auto& sum, auto i, std::size_t j) TICKGRAPH_LAMBDA {
        sum = hn::MulAdd(load(a[i] + p.a_depths[d]), load(p.b + j / lanes<T> * p.depth + d), sum);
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
      for (std::size_t j = 0; j < Columns; ++j) c[j] = p.finish.of(sums[j][i], c, j);
    }
  }
}

template <class T>
void multiply_narrow(const GatheredProduct<T>& p) {
  with_constant<narrow_columns>(
      p.columns, [&](auto columns) TICKGRAPH_LAMBDA { multiply_narrow_tiles<columns>(p); });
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
  TICKGRAPH_DISPATCH(multiply_strips(product, nullptr));
}
TICKGRAPH_INSTANTIATE(multiply_gathered);

template <class T>
void multiply_narrow(const GatheredProduct<T>& product) {
  TICKGRAPH_DISPATCH(multiply_narrow(product));
}
TICKGRAPH_INSTANTIATE(multiply_narrow);

}  // namespace tickgraph::kernels
#endif
