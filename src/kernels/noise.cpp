#include "kernels/noise.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#include "kernels/dispatch.hpp"
#include "kernels/parallel.hpp"
#include "tickgraph/core/random.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/noise.cpp"
#include <hwy/foreach_target.h>
// Only what follows is compiled for each target.
#include <hwy/contrib/math/math-inl.h>

#include "kernels/math-inl.hpp"
#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {
namespace {

/// Each block of so many values has a key of its own. Changing it changes every draw.
constexpr std::size_t block_size = 1024;

using Bits = Vector<std::uint32_t>;

/// A bijection in which every bit of the input reaches every bit of the output. The constants are
/// those of the hash known as lowbias32.
HWY_INLINE Bits mix(Bits bits) {
  bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<16>(bits)), splat<std::uint32_t>(0x7feb352d));
  bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<15>(bits)), splat<std::uint32_t>(0x846ca68b));
  return hn::Xor(bits, hn::ShiftRight<16>(bits));
}

/// Multiples of 2^-24 in [0, 1), for the positions of a block from `position` on.
HWY_INLINE Vector<float> uniform(std::uint64_t key, std::size_t position) {
  const Bits counter =
      hn::Add(hn::Iota(Tag<std::uint32_t>(), 0), splat(static_cast<std::uint32_t>(key + position)));
  const Bits bits = mix(hn::Xor(mix(counter), splat(static_cast<std::uint32_t>(key >> 32))));
  const auto whole = hn::BitCast(Tag<std::int32_t>(), hn::ShiftRight<8>(bits));
  return hn::Mul(hn::ConvertTo(Tag<float>(), whole), splat(0x1p-24F));
}

// Each fills at least `size` values of a block, and whole vectors.

void draw_uniform(std::uint64_t key, float* noise, std::size_t size) {
  for (std::size_t i = 0; i < size; i += lanes<float>) store(uniform(key, i), noise + i);
}

/// The Box-Muller transform. Its pairs lie as far apart as the widest vector is long.
void draw_normal(std::uint64_t key, float* noise, std::size_t size) {
  constexpr std::size_t apart = 16;
  for (std::size_t group = 0; group < size; group += 2 * apart) {
    for (std::size_t i = group; i < group + apart; i += lanes<float>) {
      const auto fraction = hn::Sub(splat(1.0F), uniform(key, i));
      const auto radius = hn::Sqrt(hn::Mul(splat(-2.0F), log(fraction)));
      const auto angle = hn::Mul(splat(2 * std::numbers::pi_v<float>), uniform(key, i + apart));
      store(hn::Mul(radius, hn::Cos(Tag<float>(), angle)), noise + i);
      store(hn::Mul(radius, hn::Sin(Tag<float>(), angle)), noise + i + apart);
    }
  }
}

template <class T>
HWY_INLINE Vector<T> load_floats(const float* from) {
  if constexpr (std::is_same_v<T, float>) {
    return load(from);
  } else {
    return hn::PromoteTo(Tag<T>(), hn::LoadU(hn::Rebind<float, Tag<T>>(), from));
  }
}

/// Calls `body(offset, count, noise)` for each vector of the blocks that start within `part`.
template <class T, class Draw, class Body>
HWY_INLINE void for_each_draw(std::uint64_t key, Part part, std::size_t size, Draw draw,
                              Body body) {
  std::array<float, block_size> noise;
  for (std::size_t block = divide_up(part.begin, block_size); block * block_size < part.end;
       ++block) {
    const std::size_t start = block * block_size;
    const std::size_t length = std::min(block_size, size - start);
    draw(Seed(key).derive(block), noise.data(), length);
    for_each_vector<T>(length, [&](std::size_t i, auto count) TICKGRAPH_LAMBDA {
      body(start + i, count, load_floats<T>(noise.data() + i));
    });
  }
}

template <class T>
void drop(std::uint64_t key, double rate, const T* x, T* y, std::size_t size, Write write,
          Part part) {
  const T threshold = static_cast<float>(rate);
  const auto gain = static_cast<T>(rate < 1 ? 1 / (1 - rate) : 0);
  for_each_draw<T>(
      key, part, size, draw_uniform, [=](std::size_t i, auto count, auto noise) TICKGRAPH_LAMBDA {
        const auto kept = hn::Mul(load(x + i, count), splat(gain));
        put(write, hn::IfThenZeroElse(hn::Lt(noise, splat(threshold)), kept), y + i, count);
      });
}

template <class T>
void perturb(std::uint64_t key, T deviation, const T* x, T* y, std::size_t size, Part part) {
  for_each_draw<T>(key, part, size, draw_normal,
                   [=](std::size_t i, auto count, auto noise) TICKGRAPH_LAMBDA {
                     store(hn::MulAdd(noise, splat(deviation), load(x + i, count)), y + i, count);
                   });
}

}  // namespace
}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {

template <class T>
void dropout(std::uint64_t key, double rate, const T* x, T* y, std::size_t size, Write write) {
  parallel_for(size, values_per_thread,
               [=](Part part) { TICKGRAPH_DISPATCH(drop(key, rate, x, y, size, write, part)); });
}
TICKGRAPH_INSTANTIATE(dropout);

template <class T>
void add_normal_noise(std::uint64_t key, double deviation, const T* x, T* y, std::size_t size) {
  parallel_for(size, values_per_thread, [=](Part part) {
    TICKGRAPH_DISPATCH(perturb(key, static_cast<T>(deviation), x, y, size, part));
  });
}
TICKGRAPH_INSTANTIATE(add_normal_noise);

}  // namespace tickgraph::kernels
#endif
