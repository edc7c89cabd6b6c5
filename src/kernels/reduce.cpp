#include "kernels/reduce.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/dispatch.hpp"
#include "kernels/narrow.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/reduce.cpp"
#include <hwy/foreach_target.h>

#include "kernels/reduce-inl.hpp"
#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {

template <class T>
double sum(const T* x, std::size_t size) {
  return sum_terms<T>(
      size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA { return load(x + i, count); });
}

template <class T>
double dot(const T* a, const T* b, std::size_t size) {
  return sum_terms<T>(size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    return hn::Mul(load(a + i, count), load(b + i, count));
  });
}

template <class T>
double squared_error(const T* a, const T* b, std::size_t size) {
  return sum_terms<T>(size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    const auto difference = hn::Sub(load(a + i, count), load(b + i, count));
    return hn::Mul(difference, difference);
  });
}

template <class T>
void column_sums(const T* x, std::size_t rows, std::size_t columns, T* sums, Write write) {
  sum_rows(rows, columns, sums, write,
           [=](std::size_t row, std::size_t i, auto count)
               TICKGRAPH_LAMBDA { return load(x + row * columns + i, count); });
}

template <class T>
void matrix_sums(const T* x, std::size_t matrices, std::size_t rows, std::size_t columns, T* sums,
                 Write write) {
  for (; matrices > 0; --matrices, x += rows * columns, sums += columns) {
    if (rows > run_length) {
      HWY_NAMESPACE::column_sums(x, rows, columns, sums, write);
      continue;
    }
    for_each_vector<T>(columns, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
      auto total = zeros<T>();
      for (std::size_t row = 0; row < rows; ++row)
        total = hn::Add(total, load(x + row * columns + i, count));
      put(write, total, sums + i, count);
    });
  }
}

template <class T>
void row_sums(const T* x, std::size_t rows, std::size_t columns, T* sums, Write write) {
  for (std::size_t row = 0; row < rows; ++row) {
    const auto total = static_cast<T>(sum(x + row * columns, columns));
    sums[row] = write == Write::add ? sums[row] + total : total;
  }
}

template <class T>
void squared_error_backward(T factor, const T* a, const T* b, T* da, std::size_t size,
                            Write write) {
  for_each_vector<T>(size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    const auto difference = hn::Sub(load(a + i, count), load(b + i, count));
    put(write, hn::Mul(splat(2 * factor), difference), da + i, count);
  });
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {

template <class T>
double sum(const T* x, std::size_t size) {
  TICKGRAPH_DISPATCH(sum(x, size));
}
TICKGRAPH_INSTANTIATE(sum);

template <class T>
double dot(const T* a, const T* b, std::size_t size) {
  TICKGRAPH_DISPATCH(dot(a, b, size));
}
TICKGRAPH_INSTANTIATE(dot);

template <class T>
double squared_norm(const T* x, std::size_t size) {
  const double quick = dot(x, x, size);
  if (!std::isinf(quick)) return quick;
  // Gradients large enough to overflow when squared are just the ones that clipping is for.
  double total = 0;
  for (std::size_t i = 0; i < size; ++i) total += static_cast<double>(x[i]) * x[i];
  return total;
}
TICKGRAPH_INSTANTIATE(squared_norm);

template <class T>
double squared_error(const T* a, const T* b, std::size_t size) {
  TICKGRAPH_DISPATCH(squared_error(a, b, size));
}
TICKGRAPH_INSTANTIATE(squared_error);

template <class T>
void column_sums(const T* x, std::size_t rows, std::size_t columns, T* sums, Write write) {
  if (columns == 1) return row_sums(x, std::size_t{1}, rows, sums, write);
  TICKGRAPH_DISPATCH(column_sums<T>(x, rows, columns, sums, write));
}
TICKGRAPH_INSTANTIATE(column_sums);

template <class T>
void matrix_sums(const T* x, std::size_t count, std::size_t rows, std::size_t columns, T* sums,
                 Write write) {
  if (columns == 1) return row_sums(x, count, rows, sums, write);
  if (columns > 0 && std::max(rows, columns) <= narrow_width) {
    return with_width(columns, [&](auto width) {
      for (; count > 0; --count, sums += width) {
        std::array<T, width> totals{};
        for (std::size_t row = 0; row < rows; ++row, x += width)
          for_each_column(width, [&](std::size_t i) { totals[i] += x[i]; });
        if (write == Write::add)
          for_each_column(width, [&](std::size_t i) { totals[i] += sums[i]; });
        for_each_column(width, [&](std::size_t i) { sums[i] = totals[i]; });
      }
    });
  }
  TICKGRAPH_DISPATCH(matrix_sums<T>(x, count, rows, columns, sums, write));
}
TICKGRAPH_INSTANTIATE(matrix_sums);

template <class T>
void row_sums(const T* x, std::size_t rows, std::size_t columns, T* sums, Write write) {
  if (columns > 0 && columns <= narrow_width) {
    return with_width(columns, [=](auto width) {
      for (std::size_t row = 0; row < rows; ++row) {
        const T total = sum_of_columns(width, [&](std::size_t i) { return x[row * width + i]; });
        sums[row] = write == Write::add ? sums[row] + total : total;
      }
    });
  }
  TICKGRAPH_DISPATCH(row_sums<T>(x, rows, columns, sums, write));
}
TICKGRAPH_INSTANTIATE(row_sums);

template <class T>
void squared_error_backward(Given<T> factor, const T* a, const T* b, T* da, std::size_t size,
                            Write write) {
  TICKGRAPH_DISPATCH(squared_error_backward(factor, a, b, da, size, write));
}
TICKGRAPH_INSTANTIATE(squared_error_backward);

}  // namespace tickgraph::kernels
#endif
