#include "kernels/sparse.hpp"

#include <array>

#include "kernels/dispatch.hpp"
#include "kernels/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/sparse.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {

/// Built from single loads. The gather instructions are microcoded on AMD's processors, and on
/// Intel's since the fix for Downfall.
template <class T, class Column>
HWY_INLINE Vector<T> gathered(const T* x, const Column* columns) {
  std::array<T, lanes<T>> values;
  unroll<lanes<T>>([&](auto i) TICKGRAPH_LAMBDA { values[i] = x[columns[i]]; });
  return load(values.data());
}

/// The sum of `weights[i]` times the value i, which `vector(i)` and `single(i)` fetch.
template <class T, class Several, class Single>
HWY_INLINE T weighted_sum(const T* weights, std::size_t count, Several vector, Single single) {
  T sum = 0;
  std::size_t i = 0;
  if (count >= lanes<T>) {
    auto even = zeros<T>();
    auto odd = zeros<T>();
    for (; i + 2 * lanes<T> <= count; i += 2 * lanes<T>) {
      even = hn::MulAdd(load(weights + i), vector(i), even);
      odd = hn::MulAdd(load(weights + i + lanes<T>), vector(i + lanes<T>), odd);
    }
    if (i + lanes<T> <= count) {
      even = hn::MulAdd(load(weights + i), vector(i), even);
      i += lanes<T>;
    }
    sum = sum_of_lanes(hn::Add(even, odd));
  }
  for (; i < count; ++i) sum += weights[i] * single(i);
  return sum;
}

template <class T, class Column>
void sparse_rows(const SparseMatrix<T> matrix, const Column* all_columns, Part part, const T* x,
                 const T* bias, T* y) {
  for (std::size_t index = part.begin; index < part.end; ++index) {
    const SparseRow row = matrix.rows[index];
    const T* weights = matrix.weights + row.first;
    const Column* columns = all_columns + row.first;
    T sum = 0;
    if (row.consecutive) {
      const T* start = x + columns[0];
      sum = weighted_sum(
          weights, row.count, [=](std::size_t i) TICKGRAPH_LAMBDA { return load(start + i); },
          [=](std::size_t i) TICKGRAPH_LAMBDA { return start[i]; });
    } else {
      sum = weighted_sum(
          weights, row.count,
          [=](std::size_t i) TICKGRAPH_LAMBDA { return gathered(x, columns + i); },
          [=](std::size_t i) TICKGRAPH_LAMBDA { return x[columns[i]]; });
    }
    y[index] = bias == nullptr ? sum : sum + bias[index];
  }
}

template <class T>
HWY_INLINE void add_multiple(T factor, const T* from, T* to, std::size_t size) {
  for_each_vector<T>(size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    store(hn::MulAdd(splat(factor), load(from + i, count), load(to + i, count)), to + i, count);
  });
}

template <class T>
void sparse_rows_backward(const SparseMatrix<T> matrix, const T* x, const T* dy, T* dx,
                          T* dweights) {
  for (const SparseRow row : matrix.rows) {
    const T factor = *dy++;
    if (factor == 0) continue;
    const T* weights = matrix.weights + row.first;
    const std::uint32_t* columns = matrix.columns + row.first;
    if (row.consecutive) {
      if (dx != nullptr) add_multiple(factor, weights, dx + columns[0], row.count);
      if (dweights != nullptr)
        add_multiple(factor, x + columns[0], dweights + row.first, row.count);
      continue;
    }
    if (dx != nullptr) {
      for (std::size_t i = 0; i < row.count; ++i) dx[columns[i]] += factor * weights[i];
    }
    if (dweights != nullptr) {
      for (std::size_t i = 0; i < row.count; ++i) dweights[row.first + i] += factor * x[columns[i]];
    }
  }
}

}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {

template <class T>
void sparse_product(const SparseMatrix<T>& matrix, const T* x, const Given<T>* bias, T* y) {
  const auto rows = matrix.rows;
  if (rows.empty()) return;
  const std::size_t entries = rows.back().first + rows.back().count - rows.front().first;
  const auto compute = [&](const auto* columns, Part part) {
    TICKGRAPH_DISPATCH(sparse_rows(matrix, columns, part, x, bias, y));
  };
  parallel_for(rows.size(), values_per_thread / (entries / rows.size() + 1) + 1, [&](Part part) {
    if (matrix.short_columns != nullptr) return compute(matrix.short_columns, part);
    compute(matrix.columns, part);
  });
}
TICKGRAPH_INSTANTIATE(sparse_product);

template <class T>
void sparse_product_backward(const SparseMatrix<T>& matrix, const T* x, const T* dy, Given<T>* dx,
                             Given<T>* dweights) {
  TICKGRAPH_DISPATCH(sparse_rows_backward(matrix, x, dy, dx, dweights));
}
TICKGRAPH_INSTANTIATE(sparse_product_backward);

}  // namespace tickgraph::kernels
#endif
