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
void copy_without_denormals(const T* x, T* y, std::size_t size) {
  const auto least = splat(std::numeric_limits<T>::min());
  for_each_vector<T>(size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    const auto values = load(x + i, count);
    const auto tiny = hn::Lt(hn::Abs(values), least);
    // In place, a store would only make the next reader wait.
    if (x != y || !hn::AllFalse(Tag<T>(), tiny))
      store(hn::IfThenZeroElse(tiny, values), y + i, count);
  });
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {

template <class T>
void copy_without_denormals(const T* x, T* y, std::size_t size) {
  TICKGRAPH_DISPATCH(copy_without_denormals(x, y, size));
}
TICKGRAPH_INSTANTIATE(copy_without_denormals);

}  // namespace tickgraph::kernels
#endif
