// Accurate sums of terms that the caller computes a vector at a time.

#if defined(TICKGRAPH_KERNELS_REDUCE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TICKGRAPH_KERNELS_REDUCE_INL
#undef TICKGRAPH_KERNELS_REDUCE_INL
#else
#define TICKGRAPH_KERNELS_REDUCE_INL
#endif

#include <algorithm>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {

/// How many terms a lane adds up before its total moves somewhere more exact.
inline constexpr std::size_t run_length = 32;

/// Independent sums that hide the latency of an addition.
inline constexpr std::size_t chains = 4;

/// The sum of `term(offset, count)` over the vectors of an array. Lanes past `count` are ignored.
template <class T, class Term>
HWY_INLINE double sum_terms(std::size_t size, Term term) {
  constexpr std::size_t step = chains * lanes<T>;
  double total = 0;
  std::size_t i = 0;
  while (size - i >= step) {
    std::array<Vector<T>, chains> sums;
    unroll<chains>([&](auto j) TICKGRAPH_LAMBDA { sums[j] = zeros<T>(); });
    for (const std::size_t end = std::min(size, i + run_length * step); i + step <= end;
         i += step) {
      unroll<chains>([&](auto j) TICKGRAPH_LAMBDA {
        sums[j] = hn::Add(sums[j], term(i + j * lanes<T>, Whole{}));
      });
    }
    total += sum_of_lanes(hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])));
  }
  auto rest = zeros<T>();
  for_each_vector<T>(size - i, [&](std::size_t j, auto count) TICKGRAPH_LAMBDA {
    rest = hn::Add(rest, first_or(term(i + j, count), count, zeros<T>()));
  });
  return total + sum_of_lanes(rest);
}

/// `sum_rows` for `Width` vectors from `column` on.
template <std::size_t Width, class T, class Count, class Term>
HWY_INLINE void sum_rows_of_strip(std::size_t rows, std::size_t column, Count count, T* sums,
                                  Write write, Term term) {
  std::array<Vector<T>, Width> run;
  std::array<Vector<T>, Width> total;
  std::array<Vector<T>, Width> lost;
  unroll<Width>([&](auto j) TICKGRAPH_LAMBDA { total[j] = lost[j] = zeros<T>(); });
  for (std::size_t row = 0; row < rows;) {
    unroll<Width>([&](auto j) TICKGRAPH_LAMBDA { run[j] = zeros<T>(); });
    for (const std::size_t end = std::min(rows, row + run_length); row < end; ++row) {
      unroll<Width>([&](auto j) TICKGRAPH_LAMBDA {
        run[j] = hn::Add(run[j], term(row, column + j * lanes<T>, count));
      });
    }
    // Kahan's summation: what rounding takes from the total joins the next run.
    unroll<Width>([&](auto j) TICKGRAPH_LAMBDA {
      const auto addend = hn::Add(run[j], lost[j]);
      const auto next = hn::Add(total[j], addend);
      lost[j] = hn::IfThenElseZero(hn::IsFinite(next), hn::Sub(addend, hn::Sub(next, total[j])));
      total[j] = next;
    });
  }
  unroll<Width>(
      [&](auto j) TICKGRAPH_LAMBDA { put(write, total[j], sums + column + j * lanes<T>, count); });
}

/// sums[column] = the sum over the rows of `term(row, column, count)`.
template <class T, class Term>
HWY_INLINE void sum_rows(std::size_t rows, std::size_t columns, T* sums, Write write, Term term) {
  std::size_t column = 0;
  for (; column + chains * lanes<T> <= columns; column += chains * lanes<T>) {
    sum_rows_of_strip<chains>(rows, column, Whole{}, sums, write, term);
  }
  for (; column < columns; column += lanes<T>) {
    sum_rows_of_strip<1>(rows, column, std::min(lanes<T>, columns - column), sums, write, term);
  }
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
