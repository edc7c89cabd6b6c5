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

template <class Count, class Body>
HWY_INLINE void for_count(Count count, Body body) {
  if constexpr (std::is_integral_v<Count>) {
    for (std::size_t i = 0; i < count; ++i) body(i);
  } else {
    unroll<Count::value>(body);
  }
}

/// The counts of terms and of factors are constants in the usual cases, so that the loops unroll.
template <class T, class Terms, class Factors>
HWY_INLINE void scale_block_of(const Scaling<T> scaling, Part rows, Part columns, Terms terms,
                               Factors factors) {
  const T* polynomial = scaling.polynomial.data();
  std::array<const T*, max_factors> starts{};
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    for (std::size_t k = 0; k < scaling.directions; ++k) {
      const std::size_t plain = row * scaling.width + columns.begin;
      const std::size_t directed = (row * scaling.directions + k) * scaling.width + columns.begin;
      const auto start = [=](auto strand) {
        return strand.data + (strand.directed ? directed : plain);
      };
      for (std::size_t j = 0; j < factors; ++j) starts[j] = start(scaling.factors[j]);
      const T* x = start(scaling.x);
      T* y = start(scaling.y);
      const auto run = [&](Write write) TICKGRAPH_LAMBDA {
        for_each_vector<T>(columns.size(), [&](std::size_t i, auto count) TICKGRAPH_LAMBDA {
          const auto base = load(x + i, count);
          auto slope = splat(polynomial[terms - 1]);
          for (std::size_t j = terms - 1; j-- > 0;)
            slope = hn::MulAdd(slope, base, splat(polynomial[j]));
          auto product = slope;
          for_count(factors, [&](std::size_t j) TICKGRAPH_LAMBDA {
            product = hn::Mul(product, load(starts[j] + i, count));
          });
          put(write, hn::IfThenZeroElse(hn::Eq(slope, zeros<T>()), product), y + i, count);
        });
      };
      const bool stores = scaling.write == Write::store && (scaling.y.directed || k == 0);
      stores ? run(Write::store) : run(Write::add);
    }
  }
}

template <class T>
HWY_NOINLINE void scale_block(const Scaling<T>& scaling, Part rows, Part columns) {
  const std::size_t terms = scaling.polynomial.size();
  const std::size_t factors = scaling.factors.size();
  bool done = false;
  unroll<9>([&](auto i) TICKGRAPH_LAMBDA {
    constexpr Constant<i / 3 + 1> few_terms;
    constexpr Constant<i % 3 + 1> few_factors;
    if (terms != few_terms || factors != few_factors) return;
    scale_block_of(scaling, rows, columns, few_terms, few_factors);
    done = true;
  });
  if (!done) scale_block_of(scaling, rows, columns, terms, factors);
}

}  // namespace
}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {

namespace {

template <class T>
void scale_part(const Scaling<T>& scaling, Part rows, Part columns) {
  TICKGRAPH_DISPATCH(scale_block(scaling, rows, columns));
}

}  // namespace

template <class T>
void scale_by_polynomials(std::span<const Scaling<T>> scalings) {
  if (scalings.empty()) return;
  const std::size_t rows = scalings[0].rows;
  const std::size_t width = scalings[0].width;
  const std::size_t directions = scalings[0].directions;
  if (directions * width == 0) {
    for (const Scaling<T>& scaling : scalings) {
      if (!scaling.y.directed && scaling.write == Write::store)
        std::fill_n(scaling.y.data, rows * width, T{0});
    }
    return;
  }
  constexpr std::size_t block = 4096 / sizeof(T);
  const std::size_t height = divide_up(block, directions * width);
  const std::size_t across = divide_up(width, block);
  parallel_for(divide_up(rows, height) * across, values_per_thread / block, [&](Part blocks) {
    for (std::size_t i = blocks.begin; i < blocks.end; ++i) {
      const std::size_t row = i / across * height;
      const std::size_t column = i % across * block;
      for (const Scaling<T>& scaling : scalings) {
        scale_part(scaling, {row, std::min(rows, row + height)},
                   {column, std::min(width, column + block)});
      }
    }
  });
}
TICKGRAPH_INSTANTIATE(scale_by_polynomials);

}  // namespace tickgraph::kernels
#endif
