#include "kernels/transpose.hpp"

#include <algorithm>

#include "kernels/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/transpose.cpp"
#include <hwy/foreach_target.h>

#include "kernels/pack-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {

/// For at least a vector of rows, and 128 bits of columns.
template <class D, class T>
HWY_INLINE void transpose_in_blocks(D tag, const T* from, std::size_t from_stride, std::size_t rows,
                                    std::size_t columns, T* to, std::size_t to_stride) {
  constexpr std::size_t side = block_lanes<T>;
  constexpr std::size_t height = hn::MaxLanes(D());
  // A band's rows of the result stay in the cache until they are full. Last pieces may overlap.
  constexpr std::size_t band = 32;
  for (std::size_t first = 0; first < columns; first += band) {
    for (std::size_t row = 0; row < rows; row += height) {
      const std::size_t i = std::min(row, rows - height);
      for (std::size_t column = first; column < std::min(columns, first + band); column += side) {
        const std::size_t j = std::min(column, columns - side);
        const auto address = [&](std::size_t k)
                                 TICKGRAPH_LAMBDA { return from + (i + k) * from_stride + j; };
        std::array<hn::Vec<D>, side> square;
        unroll<side>([&](auto k) TICKGRAPH_LAMBDA { square[k] = load_blocks(tag, address, k); });
        transpose_blocks<T>(square);
        unroll<side>([&](auto k) TICKGRAPH_LAMBDA {
          hn::StoreU(square[k], tag, to + (j + k) * to_stride + i);
        });
      }
    }
  }
}

/// The same for matrices of one or two blocks each way, where loops would be most of the work.
template <class D, class T>
HWY_INLINE void transpose_small(D tag, const T* from, std::size_t from_stride, std::size_t rows,
                                std::size_t columns, T* to, std::size_t to_stride,
                                std::size_t count) {
  constexpr std::size_t side = block_lanes<T>;
  for (; count > 0; --count, from += rows * from_stride, to += columns * to_stride) {
    unroll<4>([&](auto corner) TICKGRAPH_LAMBDA {
      const std::size_t i = corner / 2 * (rows - side);
      const std::size_t j = corner % 2 * (columns - side);
      std::array<hn::Vec<D>, side> square;
      unroll<side>([&](auto k) TICKGRAPH_LAMBDA {
        square[k] = hn::LoadU(tag, from + (i + k) * from_stride + j);
      });
      transpose_blocks<T>(square);
      unroll<side>([&](auto k) TICKGRAPH_LAMBDA {
        hn::StoreU(square[k], tag, to + (j + k) * to_stride + i);
      });
    });
  }
}

template <class T>
void transpose(const T* from, std::size_t from_stride, std::size_t rows, std::size_t columns, T* to,
               std::size_t to_stride, std::size_t count) {
  constexpr std::size_t side = block_lanes<T>;
  const hn::CappedTag<T, side> block;
  if (std::min(rows, columns) >= side && std::max(rows, columns) <= 2 * side)
    return transpose_small(block, from, from_stride, rows, columns, to, to_stride, count);
  for (; count > 0; --count, from += rows * from_stride, to += columns * to_stride) {
    if (std::min(rows, columns) < side) {
      for (std::size_t j = 0; j < columns; ++j) {
        for (std::size_t i = 0; i < rows; ++i) to[j * to_stride + i] = from[i * from_stride + j];
      }
    } else if (rows < lanes<T>) {
      transpose_in_blocks(block, from, from_stride, rows, columns, to, to_stride);
    } else {
      transpose_in_blocks(Tag<T>(), from, from_stride, rows, columns, to, to_stride);
    }
  }
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {

template <class T>
void transpose(const T* from, std::size_t from_stride, std::size_t rows, std::size_t columns, T* to,
               std::size_t to_stride, std::size_t count) {
  TICKGRAPH_DISPATCH(transpose(from, from_stride, rows, columns, to, to_stride, count));
}
TICKGRAPH_INSTANTIATE(transpose);

}  // namespace tickgraph::kernels
#endif
