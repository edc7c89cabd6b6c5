#include <algorithm>
#include <array>

#include "kernels/convolution/gathered.hpp"
#include "kernels/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/convolution/channelwise.cpp"
#include <hwy/foreach_target.h>

#include "kernels/convolution/gathered-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {

/// The deepest channelwise product whose b stays in registers. A tile would spend as long on its
/// start and finish as on so few terms.
inline constexpr std::size_t shallow = 4;

template <std::size_t Depth, class T>
HWY_NOINLINE void multiply_shallow(const GatheredProduct<T> p, const std::size_t* b_depths) {
  // Each vector of columns passes over the rows again, while they are in the first-level cache.
  constexpr std::size_t band = 32;
  for (std::size_t first = 0; first < p.rows; first += band) {
    const std::size_t last = std::min(p.rows, first + band);
    for_each_vector<T>(p.columns, [&](std::size_t column, auto count) TICKGRAPH_LAMBDA {
      std::array<const T*, Depth> a;
      std::array<Vector<T>, Depth> b;
      unroll<Depth>([&](auto d) TICKGRAPH_LAMBDA {
        a[d] = p.a + column + p.a_depths[d];
        b[d] = load(p.b + column + b_depths[d], count);
      });
      for (std::size_t row = first; row < last; ++row) {
        const std::size_t offset = p.a_rows[row];
        auto sum = zeros<T>();
        unroll<Depth>([&](auto d) TICKGRAPH_LAMBDA {
          sum = hn::MulAdd(load(a[d] + offset, count), b[d], sum);
        });
        finish_vector(p.finish, sum, p.c + p.c_rows[row], column, count);
      }
    });
  }
}

/// Each value of a is loaded once for the three sums that it belongs to.
template <class T>
void multiply_sliding(const GatheredProduct<T> p, const std::size_t* b_depths) {
  constexpr std::size_t height = gathered_tile_rows;
  constexpr std::size_t taps = 3;
  const std::size_t step = p.a_depths[1] - p.a_depths[0];
  for (std::size_t row = 0; row < p.rows; row += height) {
    const T* a = p.a + p.a_rows[row];
    const auto c = row_starts<height>(p.c, p.c_rows, row, row + height);
    for_each_vector<T>(p.columns, [&](std::size_t column, auto count) TICKGRAPH_LAMBDA {
      Tile<T, height, 1> tile;
      for (std::size_t d = 0; d < p.depth; d += taps) {
        std::array<Vector<T>, taps> b;
        unroll<taps>([&](auto k)
                         TICKGRAPH_LAMBDA { b[k] = load(p.b + column + b_depths[d + k], count); });
        const T* first = a + column + p.a_depths[d];
        unroll<height + taps - 1>([&](auto i) TICKGRAPH_LAMBDA {
          const auto value = load(first + i * step, count);
          tile.for_each([&](auto& sum, std::size_t pixel, auto /*column*/) TICKGRAPH_LAMBDA {
            if (i - pixel < taps) sum = hn::MulAdd(value, b[i - pixel], sum);
          });
        });
      }
      std::array<T*, height> to;
      unroll<height>([&](auto i) TICKGRAPH_LAMBDA { to[i] = c[i] + column; });
      finish_tile(tile, p.finish, to, column, count);
    });
  }
}

template <class T>
void multiply_channelwise(const GatheredProduct<T>& p, const std::size_t* b_depths) {
  if (p.depth == 0 || p.depth > shallow) return multiply_strips(p, b_depths);
  with_constant<shallow>(
      p.depth, [&](auto depth) TICKGRAPH_LAMBDA { multiply_shallow<depth>(p, b_depths); });
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {

template <class T>
void multiply_channelwise(const GatheredProduct<T>& product, const std::size_t* b_depths) {
  TICKGRAPH_DISPATCH(multiply_channelwise(product, b_depths));
}
TICKGRAPH_INSTANTIATE(multiply_channelwise);

template <class T>
void multiply_sliding(const GatheredProduct<T>& product, const std::size_t* b_depths) {
  TICKGRAPH_DISPATCH(multiply_sliding(product, b_depths));
}
TICKGRAPH_INSTANTIATE(multiply_sliding);

}  // namespace tickgraph::kernels
#endif
