// Rearranges values: across the lanes of vectors, and into the panels that tiles read.

#if defined(TICKGRAPH_KERNELS_PACK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TICKGRAPH_KERNELS_PACK_INL
#undef TICKGRAPH_KERNELS_PACK_INL
#else
#define TICKGRAPH_KERNELS_PACK_INL
#endif

#include <algorithm>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {

/// The values in 128 bits, within which shuffles are cheap on every processor.
template <class T>
inline constexpr std::size_t block_lanes = std::min(lanes<T>, 16 / sizeof(T));

template <class T>
using Square = std::array<Vector<T>, block_lanes<T>>;

/// Transposes the square that each 128 bits of the vectors form.
template <class T, class V>
HWY_INLINE void transpose_blocks([[maybe_unused]] std::array<V, block_lanes<T>>& rows) {
#if HWY_TARGET != HWY_SCALAR
  constexpr std::size_t half = block_lanes<T> / 2;
  // One round of interleaving transposes two rows, and two rounds four.
  unroll<half>([&](auto /*round*/) TICKGRAPH_LAMBDA {
    std::array<V, block_lanes<T>> mixed;
    unroll<half>([&](auto i) TICKGRAPH_LAMBDA {
      mixed[2 * i] = hn::InterleaveLower(hn::DFromV<V>(), rows[i], rows[i + half]);
      mixed[2 * i + 1] = hn::InterleaveUpper(hn::DFromV<V>(), rows[i], rows[i + half]);
    });
    unroll<2 * half>([&](auto i) TICKGRAPH_LAMBDA { rows[i] = mixed[i]; });
  });
#endif
}

/// A vector whose blocks of 128 bits come from `address(first)`, `address(first + block_lanes)`...
template <class D, class Address>
HWY_INLINE hn::Vec<D> load_blocks(D tag, Address address, std::size_t first) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (constexpr std::size_t size = hn::MaxLanes(D()); size > block_lanes<hn::TFromD<D>>) {
    const hn::Half<D> half;
    return hn::Combine(tag, load_blocks(half, address, first + size / 2),
                       load_blocks(half, address, first));
  }
#endif
  return hn::LoadU(tag, address(first));
}

/// Stores the sum of a vector's blocks of 128 bits.
template <class D, class T>
HWY_INLINE void store_sum_of_blocks(D tag, hn::Vec<D> values, T* to) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (hn::MaxLanes(D()) > block_lanes<T>) {
    const hn::Half<D> half;
    return store_sum_of_blocks(
        half, hn::Add(hn::LowerHalf(half, values), hn::UpperHalf(half, values)), to);
  }
#endif
  hn::StoreU(values, tag, to);
}

/// to[i] = the sum of the lanes of vectors[i]. That costs less than a sum at a time.
template <class T>
HWY_INLINE void store_sums_of_lanes(Square<T> vectors, T* to) {
  transpose_blocks<T>(vectors);
  unroll<block_lanes<T> - 1>(
      [&](auto i) TICKGRAPH_LAMBDA { vectors[0] = hn::Add(vectors[0], vectors[i + 1]); });
  store_sum_of_blocks(Tag<T>(), vectors[0], to);
}

/// Copies `columns` values, at most `Vectors` vectors, of each of `depth` rows to a panel with rows
/// of just that many vectors.
template <std::size_t Vectors, class T>
HWY_NOINLINE void pack_panel(const T* b, std::size_t stride, std::size_t depth, std::size_t columns,
                             T* panel) {
  constexpr std::size_t last = (Vectors - 1) * lanes<T>;
  const auto copy = [&](auto count) TICKGRAPH_LAMBDA {
    for (std::size_t k = 0; k < depth; ++k, b += stride, panel += Vectors * lanes<T>) {
      unroll<Vectors - 1>(
          [&](auto j) TICKGRAPH_LAMBDA { store(load(b + j * lanes<T>), panel + j * lanes<T>); });
      store(load(b + last, count), panel + last);
      __builtin_prefetch(b + 2 * Vectors * lanes<T> - 1, 0, 2);  // the next panel
    }
  };
  if (columns == Vectors * lanes<T>) return copy(Whole{});
  copy(columns - last);
}

/// `pack_panel` for a matrix that is stored as its transpose. Spare lanes repeat the last column.
template <std::size_t Vectors, class T>
HWY_NOINLINE void pack_transposed_panel(const T* b, std::size_t stride, std::size_t depth,
                                        std::size_t columns, T* panel) {
  constexpr std::size_t width = Vectors * lanes<T>;
  constexpr std::size_t side = block_lanes<T>;
  for (std::size_t first = 0; first < width; first += lanes<T>) {
    std::array<const T*, lanes<T>> starts;
    unroll<lanes<T>>([&](auto j) TICKGRAPH_LAMBDA {
      starts[j] = b;
      if (first + j + 1 < columns) b += stride;
    });
    if (depth < side) {
      for (std::size_t k = 0; k < depth; ++k) {
        unroll<lanes<T>>([&](auto j)
                             TICKGRAPH_LAMBDA { panel[k * width + first + j] = starts[j][k]; });
      }
      continue;
    }
    for (std::size_t next = 0; next < depth; next += side) {
      const std::size_t k = std::min(next, depth - side);  // the last square may overlap
      Square<T> square;
      const auto address = [&](std::size_t j) TICKGRAPH_LAMBDA { return starts[j] + k; };
      unroll<side>([&](auto i) TICKGRAPH_LAMBDA { square[i] = load_blocks(Tag<T>(), address, i); });
      transpose_blocks<T>(square);
      unroll<side>([&](auto i)
                       TICKGRAPH_LAMBDA { store(square[i], panel + (k + i) * width + first); });
    }
  }
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
