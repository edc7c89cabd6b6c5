#pragma once

// Chooses the instruction sets to compile, and calls the one in use. A kernel's source file
// includes this before any Highway header; reduce.cpp is a model.

// The build's option `instruction_sets` sets this.
#ifndef TICKGRAPH_LEFT_OUT
#define TICKGRAPH_LEFT_OUT 0
#endif

// Each target costs build time and size. The tiles keep vectors in arrays, which rules out
// vectors whose size is unknown at compile time.
#define HWY_DISABLED_TARGETS                                                                 \
  ((HWY_AVX3 - 1) | HWY_SSE4 | HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | \
   HWY_RVV | TICKGRAPH_LEFT_OUT)
#ifndef __x86_64__
// The one target is then the compiler's own. Highway 1.0.3 would still ask for AArch64's optional
// cryptography, which stops std::array from holding vectors, unless told that it cannot detect it.
#ifndef HWY_COMPILE_ONLY_STATIC
#define HWY_COMPILE_ONLY_STATIC
#endif
#define TOOLCHAIN_MISS_SYS_AUXV_H
#endif

#include <hwy/detect_targets.h>

#include <atomic>
#include <cstdint>

namespace tickgraph::kernels {

enum class Target : std::uint8_t { undecided, baseline, avx2, avx512 };

// Highway's own choice is shared with any other user of Highway in the process, and reading it
// costs a call into its library.
extern std::atomic<Target> chosen_target;

[[gnu::cold]] Target choose_target();

inline Target target() {
  const Target chosen = chosen_target.load(std::memory_order_relaxed);
  return chosen != Target::undecided ? chosen : choose_target();
}

}  // namespace tickgraph::kernels

#if HWY_TARGETS & HWY_AVX3
#define TICKGRAPH_IF_AVX512(...) \
  if (current == Target::avx512) return N_AVX3::__VA_ARGS__;
#else
#define TICKGRAPH_IF_AVX512(...)
#endif

#if HWY_TARGETS & HWY_AVX2
#define TICKGRAPH_IF_AVX2(...) \
  if (current == Target::avx2) return N_AVX2::__VA_ARGS__;
#else
#define TICKGRAPH_IF_AVX2(...)
#endif

/// Returns the result of a call, such as `sum(x, size)`, made in the current target's namespace.
/// The choice is looked for before it is made, so that the usual path saves no register.
#define TICKGRAPH_DISPATCH(...)                                                    \
  [[maybe_unused]] Target current = chosen_target.load(std::memory_order_relaxed); \
  TICKGRAPH_IF_AVX512(__VA_ARGS__)                                                 \
  TICKGRAPH_IF_AVX2(__VA_ARGS__)                                                   \
  current = target();                                                              \
  TICKGRAPH_IF_AVX512(__VA_ARGS__)                                                 \
  TICKGRAPH_IF_AVX2(__VA_ARGS__)                                                   \
  return HWY_NAMESPACE::__VA_ARGS__

/// Instantiates a function template, which has no overloads, for float and double.
#define TICKGRAPH_INSTANTIATE(name)           \
  template decltype(name<float>) name<float>; \
  template decltype(name<double>) name<double>

/// Follows the parameters of a lambda that handles vectors, to inline it with the right target.
#define TICKGRAPH_LAMBDA HWY_ATTR __attribute__((always_inline))
