// The packed form of a gathered product's right factor, and the last steps of its sums.

#if defined(TICKGRAPH_KERNELS_STRIPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TICKGRAPH_KERNELS_STRIPS_INL
#undef TICKGRAPH_KERNELS_STRIPS_INL
#else
#define TICKGRAPH_KERNELS_STRIPS_INL
#endif

#include <algorithm>

#include "kernels/convolution/arena.hpp"
#include "kernels/convolution/gathered.hpp"
#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {

/// With six rows, as many as leave registers for the factors: of 32, or of 16.
inline constexpr std::size_t strip_vectors =
    HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3) ? 4 : 2;

template <class T>
inline constexpr std::size_t full_strip = strip_vectors * lanes<T>;

/// The width of the strip that starts at `column`, and at `column * depth` in the packed array.
template <class T>
HWY_INLINE std::size_t strip_width(std::size_t column, std::size_t columns) {
  return std::min(full_strip<T>, round_up(columns - column, lanes<T>));
}

template <class T>
HWY_INLINE Vector<T> limit(Vector<T> values, const Finish<T>& finish) {
  return at_most(at_least(values, splat(finish.low)), splat(finish.high));
}

/// Finishes the sums of `count` columns from `column` on, and stores them in their row.
template <class T, class Count>
HWY_INLINE void finish_vector(const Finish<T>& finish, Vector<T> sums, T* row, std::size_t column,
                              Count count) {
  if (finish.write == Write::add) sums = hn::Add(sums, load(row + column, count));
  if (finish.bias != nullptr) sums = hn::Add(sums, load(finish.bias + column, count));
  if (finish.limits) sums = limit(sums, finish);
  store(sums, row + column, count);
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
