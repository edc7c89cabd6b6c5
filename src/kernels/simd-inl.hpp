// Loads, stores and loops for arrays that need not be a whole number of vectors.

#if defined(TICKGRAPH_KERNELS_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TICKGRAPH_KERNELS_SIMD_INL
#undef TICKGRAPH_KERNELS_SIMD_INL
#else
#define TICKGRAPH_KERNELS_SIMD_INL
#endif

#include "kernels/dispatch.hpp"
// The choice of targets comes first.
#include <hwy/highway.h>

#include <array>
#include <cstddef>
#include <type_traits>
#include <utility>

#include "kernels/common.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;

template <class T>
using Vector = hn::Vec<Tag<T>>;

/// The values in a vector: from 1 to 16.
template <class T>
inline constexpr std::size_t lanes = hn::MaxLanes(Tag<T>());

/// The count of a whole vector, where others are a `std::size_t` from 0 to `lanes<T>`.
struct Whole {};

template <class T>
HWY_INLINE Vector<T> splat(T value) {
  return hn::Set(Tag<T>(), value);
}

template <class T>
HWY_INLINE Vector<T> zeros() {
  return hn::Zero(Tag<T>());
}

template <class T>
HWY_INLINE Vector<T> load(const T* from, Whole /*count*/ = {}) {
  return hn::LoadU(Tag<T>(), from);
}

/// Reads `count` values and no more. The other lanes are zero.
template <class T>
HWY_INLINE Vector<T> load(const T* from, std::size_t count) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return hn::MaskedLoad(hn::FirstN(Tag<T>(), count), Tag<T>(), from);
#else
  std::array<T, lanes<T>> values{};
  for (std::size_t i = 0; i < lanes<T>; ++i) values[i] = i < count ? from[i] : T{0};
  return load(values.data());
#endif
}

template <class T>
HWY_INLINE void store(Vector<T> values, T* to, Whole /*count*/ = {}) {
  hn::StoreU(values, Tag<T>(), to);
}

/// Stores fewer values than `tag` has lanes, by halves.
template <class D, class T>
HWY_INLINE void store_halves([[maybe_unused]] D tag, [[maybe_unused]] hn::Vec<D> values,
                             [[maybe_unused]] T* to, [[maybe_unused]] std::size_t count) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (constexpr std::size_t half = hn::MaxLanes(D()) / 2; half > 0) {
    const hn::Half<D> half_tag;
    auto rest = hn::LowerHalf(half_tag, values);
    if ((count & half) != 0) {
      hn::StoreU(rest, half_tag, to);
      rest = hn::UpperHalf(half_tag, values);
      to += half;
    }
    store_halves(half_tag, rest, to, count);
  }
#endif
}

/// Writes `count` values and no more.
template <class T>
HWY_INLINE void store(Vector<T> values, T* to, std::size_t count) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  hn::BlendedStore(values, hn::FirstN(Tag<T>(), count), Tag<T>(), to);
#else
  // AVX2 has a masked store too, but it is microcoded on AMD's processors.
  if (count == lanes<T>) return store(values, to);
  store_halves(Tag<T>(), values, to, count);
#endif
}

/// Stores `values`, or adds them to what is there.
template <class T, class Count>
HWY_INLINE void put(Write write, Vector<T> values, T* to, Count count) {
  store(write == Write::add ? hn::Add(values, load(to, count)) : values, to, count);
}

/// The first `count` lanes of `values`, and the others of `rest`.
template <class V>
HWY_INLINE V first_or(V values, Whole /*count*/, V /*rest*/) {
  return values;
}

template <class V>
HWY_INLINE V first_or(V values, std::size_t count, V rest) {
  return hn::IfThenElse(hn::FirstN(hn::DFromV<V>(), count), values, rest);
}

/// max(x, limit), which keeps a NaN in x. Highway's Max leaves that to the processor.
template <class V>
HWY_INLINE V at_least(V x, V limit) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return hn::Max(limit, x);
#else
  return hn::IfThenElse(hn::Lt(x, limit), limit, x);
#endif
}

/// min(x, limit), which keeps a NaN in x.
template <class V>
HWY_INLINE V at_most(V x, V limit) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  return hn::Min(limit, x);
#else
  return hn::IfThenElse(hn::Gt(x, limit), limit, x);
#endif
}

template <class V>
HWY_INLINE auto sum_of_lanes(V values) {
  return hn::GetLane(hn::SumOfLanes(hn::DFromV<V>(), values));
}

template <class V>
HWY_INLINE auto max_of_lanes(V values) {
  return hn::GetLane(hn::MaxOfLanes(hn::DFromV<V>(), values));
}

/// Calls `body(offset, count)` for each vector of an array of `size` values:
///
///     for_each_vector<T>(size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
///       store(hn::Neg(load(x + i, count)), y + i, count);
///     });
template <class T, class Body>
HWY_INLINE void for_each_vector(std::size_t size, Body body) {
  std::size_t i = 0;
  for (; i + lanes<T> <= size; i += lanes<T>) body(i, Whole{});
  if constexpr (lanes<T> != 1) {
    if (i < size) body(i, size - i);
  }
}

template <std::size_t Value>
using Constant = std::integral_constant<std::size_t, Value>;

template <class Body, std::size_t... Index>
HWY_INLINE void unroll(Body& body, std::index_sequence<Index...> /*indices*/) {
  (body(Constant<Index>{}), ...);
}

/// Calls `body(i)` for each constant i below `Count`, so that arrays of vectors stay in registers.
template <std::size_t Count, class Body>
HWY_INLINE void unroll(Body body) {
  unroll(body, std::make_index_sequence<Count>{});
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
