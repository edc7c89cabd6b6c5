#include "kernels/denormals.hpp"

#include <limits>

#include "kernels/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/denormals.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {

template <class T>
HWY_NOINLINE void copy_without_denormals(const T* x, T* y, std::size_t size) {
  const auto least = splat(std::numeric_limits<T>::min());
  for_each_vector<T>(size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    const auto values = load(x + i, count);
    store(hn::IfThenZeroElse(hn::Lt(hn::Abs(values), least), values), y + i, count);
  });
}

/// In place, a store would make the next reader wait, so it looks first.
template <class T>
HWY_NOINLINE void flush_denormals(T* x, std::size_t size) {
  const auto least = splat(std::numeric_limits<T>::min());
  auto tiny = hn::FirstN(Tag<T>(), 0);
  for_each_vector<T>(size, [&](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    tiny = hn::Or(tiny, hn::Lt(hn::Abs(first_or(load(x + i, count), count, least)), least));
  });
  if (!hn::AllFalse(Tag<T>(), tiny)) copy_without_denormals(x, x, size);
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {

template <class T>
void copy_without_denormals(const T* x, T* y, std::size_t size) {
  if (x == y) {
    TICKGRAPH_DISPATCH(flush_denormals(y, size));
  }
  TICKGRAPH_DISPATCH(copy_without_denormals(x, y, size));
}
TICKGRAPH_INSTANTIATE(copy_without_denormals);

}  // namespace tickgraph::kernels
#endif
