// The register tile at the heart of products and convolutions.

#if defined(TICKGRAPH_KERNELS_TILE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TICKGRAPH_KERNELS_TILE_INL
#undef TICKGRAPH_KERNELS_TILE_INL
#else
#define TICKGRAPH_KERNELS_TILE_INL
#endif

#include <algorithm>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {

/// The largest tile: its sums, a row of b and one value of a must fit the vector registers, of
/// which AVX-512 and AArch64 have 32 and the others 16.
inline constexpr std::size_t tile_rows = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 8 : 6;
inline constexpr std::size_t tile_vectors = 2;

/// Where sums go, and what happens to them on the way: c = relu(scale sum + bias + c).
template <class T>
struct Destination {
  T* c = nullptr;
  std::size_t stride = 0;
  const T* bias = nullptr;  ///< a value for each column, or null
  T scale = 1;
  bool add = false;
  bool relu = false;

  [[nodiscard]] HWY_INLINE Destination at(std::size_t row, std::size_t column) const {
    return {c + row * stride + column,
            stride,
            bias == nullptr ? nullptr : bias + column,
            scale,
            add,
            relu};
  }

  template <class Count>
  HWY_INLINE void finish(Vector<T> sum, std::size_t row, std::size_t column, Count count) const {
    T* to = c + row * stride + column;
    sum = hn::Mul(sum, splat(scale));
    if (bias != nullptr) sum = hn::Add(sum, load(bias + column, count));
    if (add) sum = hn::Add(sum, load(to, count));
    store(relu ? at_least(sum, zeros<T>()) : sum, to, count);
  }

  /// Finishes one value of the first column.
  HWY_INLINE void finish(T sum, std::size_t row) const {
    T& to = c[row * stride];
    const T value = scale * sum + (bias == nullptr ? 0 : *bias) + (add ? to : 0);
    to = relu && value < 0 ? 0 : value;
  }
};

/// Finishes `columns` of each row of sums that wait in memory, padded to whole vectors.
template <class T>
HWY_NOINLINE void finish_rows(const T* sums, std::size_t stride, std::size_t rows,
                              std::size_t columns, const Destination<T>& destination) {
  const Destination<T> to = destination;
  for_each_vector<T>(columns, [&](std::size_t column, auto count) TICKGRAPH_LAMBDA {
    for (std::size_t row = 0; row < rows; ++row)
      to.finish(load(sums + row * stride + column), row, column, count);
  });
}

/// `Rows` by `Vectors` sums of products, starting at zero. It stays in registers as long as it is
/// a local variable that is indexed only by constants.
template <class T, std::size_t Rows, std::size_t Vectors>
struct Tile {
  static constexpr std::size_t columns = Vectors * lanes<T>;

  std::array<std::array<Vector<T>, Vectors>, Rows> sums;

  HWY_INLINE Tile() {
    for_each([](auto& sum, auto /*row*/, auto /*column*/) TICKGRAPH_LAMBDA { sum = zeros<T>(); });
  }

  /// Calls `body(sum, row, column)` for each vector.
  template <class Body>
  HWY_INLINE void for_each(Body body) {
    unroll<Rows * Vectors>([&](auto i) TICKGRAPH_LAMBDA {
      body(sums[i / Vectors][i % Vectors], i / Vectors, i % Vectors * lanes<T>);
    });
  }

  /// sums[row] += a(row) b, for `columns` values at `b`.
  template <class ValueOfRow>
  HWY_INLINE void add_outer_product(ValueOfRow a, const T* b) {
    std::array<Vector<T>, Vectors> right;
    unroll<Vectors>([&](auto j) TICKGRAPH_LAMBDA { right[j] = load(b + j * lanes<T>); });
    unroll<Rows>([&](auto row) TICKGRAPH_LAMBDA {
      const auto left = splat<T>(a(row));
      unroll<Vectors>([&](auto j) TICKGRAPH_LAMBDA {
        sums[row][j] = hn::MulAdd(left, right[j], sums[row][j]);
      });
    });
  }

  /// Adds the product of a, whose value (row, k) is `a[row * row_stride + k * step]`, and `depth`
  /// rows of b.
  HWY_INLINE void add_product(std::size_t depth, const T* a, std::size_t row_stride,
                              std::size_t step, const T* b, std::size_t b_stride) {
    for (; depth > 0; --depth, a += step, b += b_stride) {
      add_outer_product([=](std::size_t row) TICKGRAPH_LAMBDA { return a[row * row_stride]; }, b);
    }
  }

  /// Writes at most `count` columns.
  HWY_INLINE void finish(const Destination<T>& to, std::size_t count = columns) {
    if constexpr (Vectors == 1) {
      if (count < columns) {
        const Destination<T> own = to;
        return for_each([&](auto& sum, auto row, auto /*column*/)
                            TICKGRAPH_LAMBDA { own.finish(sum, row, 0, count); });
      }
    } else if (count < columns) {
      HWY_ALIGN std::array<T, Rows * columns> waiting;
      for_each([&](auto& sum, auto row, auto column)
                   TICKGRAPH_LAMBDA { store(sum, &waiting[row * columns + column]); });
      return finish_rows(waiting.data(), columns, Rows, count, to);
    }
    T* const c = to.c;
    const std::size_t stride = to.stride;
    if (to.scale != 1) {
      for_each([&](auto& sum, auto /*row*/, auto /*column*/)
                   TICKGRAPH_LAMBDA { sum = hn::Mul(sum, splat(to.scale)); });
    }
    if (to.bias != nullptr) {
      for_each([&](auto& sum, auto /*row*/, auto column)
                   TICKGRAPH_LAMBDA { sum = hn::Add(sum, load(to.bias + column)); });
    }
    if (to.add) {
      for_each([&](auto& sum, auto row, auto column)
                   TICKGRAPH_LAMBDA { sum = hn::Add(sum, load(c + row * stride + column)); });
    }
    if (to.relu) {
      for_each([](auto& sum, auto /*row*/, auto /*column*/)
                   TICKGRAPH_LAMBDA { sum = at_least(sum, zeros<T>()); });
    }
    for_each([&](auto& sum, auto row, auto column)
                 TICKGRAPH_LAMBDA { store(sum, c + row * stride + column); });
  }
};

/// Calls `body` with `count`, from 1 to `Limit`, as a constant.
template <std::size_t Limit, class Body>
HWY_INLINE void with_constant(std::size_t count, Body body) {
  unroll<Limit>([&](auto i) TICKGRAPH_LAMBDA {
    if (count == i + 1) body(Constant<i + 1>{});
  });
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
