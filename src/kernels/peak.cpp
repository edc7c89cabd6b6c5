#include "kernels/peak.hpp"

#include <array>

#include "kernels/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/peak.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {

template <class T>
double spin(T seed, std::size_t rounds) {
  // Enough independent sums to hide the latency, and few enough to stay in registers.
  constexpr std::size_t chains = HWY_ARCH_X86 ? 12 : 24;
  const Vector<T> step = splat(seed);
  std::array<Vector<T>, chains> sums;
  unroll<chains>([&](auto i) TICKGRAPH_LAMBDA { sums[i] = splat(seed * static_cast<T>(i + 1)); });
  for (std::size_t round = 0; round < rounds; ++round) {
    unroll<chains>([&](auto i) TICKGRAPH_LAMBDA { sums[i] = hn::MulAdd(sums[i], step, step); });
  }
  Vector<T> total = zeros<T>();
  unroll<chains>([&](auto i) TICKGRAPH_LAMBDA { total = hn::Add(total, sums[i]); });
  [[maybe_unused]] const volatile T kept = sum_of_lanes(total);
  return 2.0 * chains * lanes<T> * static_cast<double>(rounds);
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {

template <class T>
double spin(T seed, std::size_t rounds) {
  TICKGRAPH_DISPATCH(spin(seed, rounds));
}
TICKGRAPH_INSTANTIATE(spin);

}  // namespace tickgraph::kernels
#endif
