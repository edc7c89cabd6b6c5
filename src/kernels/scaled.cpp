#include "kernels/scaled.hpp"

#include <algorithm>

#include "kernels/dispatch.hpp"
#include "kernels/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/scaled.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {
namespace {

/// Several vectors share the cost of the loops over terms and factors. `places` has their offset in
/// an array that is not directed, and in one that is.
template <std::size_t Vectors, class T, class Count>
HWY_INLINE void scale_piece(const Scaling<T>& scaling, std::array<std::size_t, 2> places,
                            Count count, Write write) {
  const auto at = [&](auto strand) {
    return strand.data + (strand.directed ? places[1] : places[0]);
  };
  const auto each = [](auto body) TICKGRAPH_LAMBDA { unroll<Vectors>(body); };
  std::array<Vector<T>, Vectors> slopes;
  each([&](auto j) TICKGRAPH_LAMBDA { slopes[j] = splat(scaling.polynomial.back()); });
  const T* x = at(scaling.x);
  for (std::size_t i = scaling.polynomial.size() - 1; i-- > 0;) {
    const auto term = splat(scaling.polynomial[i]);
    each([&](auto j) TICKGRAPH_LAMBDA {
      slopes[j] = hn::MulAdd(slopes[j], load(x + j * lanes<T>, count), term);
    });
  }
  std::array<Vector<T>, Vectors> products;
  each([&](auto j) TICKGRAPH_LAMBDA { products[j] = slopes[j]; });
  for (const Strand<const T>& strand : scaling.factors) {
    const T* factor = at(strand);
    each([&](auto j) TICKGRAPH_LAMBDA {
      products[j] = hn::Mul(products[j], load(factor + j * lanes<T>, count));
    });
  }
  T* y = at(scaling.y);
  each([&](auto j) TICKGRAPH_LAMBDA {
    put(write, hn::IfThenZeroElse(hn::Eq(slopes[j], zeros<T>()), products[j]), y + j * lanes<T>,
        count);
  });
}

template <class T>
void scale_rows(const Scaling<T> scaling, Part rows) {
  constexpr std::size_t piece = 4 * lanes<T>;
  const std::size_t width = scaling.width;
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    for (std::size_t k = 0; k < scaling.directions; ++k) {
      const Write write = scaling.y.directed || k == 0 ? scaling.write : Write::add;
      const std::size_t plain = row * width;
      const std::size_t directed = (row * scaling.directions + k) * width;
      std::size_t i = 0;
      for (; i + piece <= width; i += piece)
        scale_piece<4>(scaling, {plain + i, directed + i}, Whole{}, write);
      for (; i < width; i += lanes<T>)
        scale_piece<1>(scaling, {plain + i, directed + i}, std::min(lanes<T>, width - i), write);
    }
  }
}

}  // namespace
}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {

template <class T>
void scale_by_polynomial(const Scaling<T>& scaling) {
  const std::size_t row_size = scaling.directions * scaling.width;
  if (row_size == 0) {
    if (!scaling.y.directed && scaling.write == Write::store)
      std::fill_n(scaling.y.data, scaling.rows * scaling.width, T{0});
    return;
  }
  parallel_for(scaling.rows, divide_up(values_per_thread, row_size),
               [&](Part rows) { TICKGRAPH_DISPATCH(scale_rows(scaling, rows)); });
}
TICKGRAPH_INSTANTIATE(scale_by_polynomial);

}  // namespace tickgraph::kernels
#endif
