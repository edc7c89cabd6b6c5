#include "kernels/softmax.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <array>
#include "kernels/dispatch.hpp"
#include "kernels/function.hpp"
#include "kernels/narrow.hpp"
#include "kernels/parallel.hpp"
#include "kernels/reduce.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/softmax.cpp"
#include <hwy/foreach_target.h>

#include "kernels/math-inl.hpp"
#include "kernels/reduce-inl.hpp"
#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {
namespace {

template <class T>
HWY_INLINE T largest(const T* x, std::size_t size) {
  const auto lowest = splat(-std::numeric_limits<T>::infinity());
  auto top = lowest;
  for_each_vector<T>(size, [&](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    top = hn::Max(top, first_or(load(x + i, count), count, lowest));
  });
  return max_of_lanes(top);
}

/// exp(x), without computing what would round to zero. Masked scores do, and an underflow is slow.
template <class T>
HWY_INLINE Vector<T> exp_or_zero(Vector<T> x) {
  const auto vanishes = hn::Lt(x, splat<T>(sizeof(T) == sizeof(float) ? -104 : -746));
  return hn::IfThenZeroElse(vanishes, exp(hn::IfThenZeroElse(vanishes, x)));
}

/// The sum of exp(x - top). `y` receives the terms divided by their sum, unless it is null.
template <class T>
double normalize(const T* x, T top, Given<T>* y, std::size_t size) {
  const double total = sum_terms<T>(size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    const auto term =
        exp_or_zero<T>(first_or(hn::Sub(load(x + i, count), splat(top)), count, zeros<T>()));
    if (y != nullptr) store(term, y + i, count);
    return term;
  });
  if (y == nullptr) return total;
  const auto factor = splat(static_cast<T>(1 / total));
  for_each_vector<T>(size, [&](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    store(hn::Mul(load(y + i, count), factor), y + i, count);
  });
  return total;
}

template <class T>
void softmax_row(const T* x, T* y, std::size_t size) {
  normalize(x, largest(x, size), y, size);
}

/// The sum of exp(x - top) over the values below `top`.
template <class T>
double sum_below(const T* x, T top, std::size_t size) {
  return sum_terms<T>(size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    const auto gap = first_or(hn::Sub(load(x + i, count), splat(top)), count, zeros<T>());
    return hn::IfThenElseZero(hn::Lt(gap, zeros<T>()), exp_or_zero<T>(gap));
  });
}

template <class T>
void log_softmax_row(const T* x, T* y, std::size_t size) {
  const T top = largest(x, size);
  const double total = normalize(x, top, nullptr, size);
  // Beside the 1 of a clear winner, the other terms would be rounded away.
  const T shift = total < 1.01 ? std::log1p(static_cast<T>(sum_below(x, top, size)))
                               : std::log(static_cast<T>(total));
  for_each_vector<T>(size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    store(hn::Sub(hn::Sub(load(x + i, count), splat(top)), splat(shift)), y + i, count);
  });
}

template <class T>
void softmax_row_backward(const T* y, const T* dy, T* dx, std::size_t size, Write write) {
  const auto mean = static_cast<T>(dot(y, dy, size));
  for_each_vector<T>(size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    put(write, hn::Mul(load(y + i, count), hn::Sub(load(dy + i, count), splat(mean))), dx + i,
        count);
  });
}

/// For rows of `narrow_width`, which are whole vectors.
template <class T>
void softmax_backward_in_vectors(const T* y, const T* dy, T* dx, std::size_t rows, Write write) {
  const hn::CappedTag<T, narrow_width> tag;
  for (; rows > 0; --rows, y += narrow_width, dy += narrow_width, dx += narrow_width) {
    auto mean = hn::Zero(tag);
    for (std::size_t i = 0; i < narrow_width; i += hn::MaxLanes(tag))
      mean = hn::MulAdd(hn::LoadU(tag, y + i), hn::LoadU(tag, dy + i), mean);
    mean = hn::SumOfLanes(tag, mean);
    for (std::size_t i = 0; i < narrow_width; i += hn::MaxLanes(tag)) {
      const auto gradient = hn::Mul(hn::LoadU(tag, y + i), hn::Sub(hn::LoadU(tag, dy + i), mean));
      hn::StoreU(write == Write::add ? hn::Add(gradient, hn::LoadU(tag, dx + i)) : gradient, tag,
                 dx + i);
    }
  }
}

template <class T>
void log_softmax_row_backward(const T* y, const T* dy, T* dx, std::size_t size, Write write) {
  const auto total = static_cast<T>(sum(dy, size));
  for_each_vector<T>(size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    put(write, hn::NegMulAdd(exp(load(y + i, count)), splat(total), load(dy + i, count)), dx + i,
        count);
  });
}

template <class T>
double cross_entropy_rows(const T* logits, const T* labels, const T* weights, T* probabilities,
                          Part rows, std::size_t columns) {
  double loss = 0;
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    const T weight = weights == nullptr ? 1 : weights[row];
    if (weight == 0) continue;
    const T* x = logits + row * columns;
    const T top = largest(x, columns);
    const double margin = static_cast<double>(top) - x[static_cast<std::size_t>(labels[row])];
    T* y = probabilities == nullptr ? nullptr : probabilities + row * columns;
    loss += weight * (margin + std::log(static_cast<T>(normalize(x, top, y, columns))));
  }
  return loss;
}

template <class T>
void cross_entropy_row_backward(T factor, const T* probabilities, std::size_t label, T* dx,
                                std::size_t size, Write write) {
  const T at_label = factor * (probabilities[label] - 1) + (write == Write::add ? dx[label] : 0);
  for_each_vector<T>(size, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    put(write, hn::Mul(load(probabilities + i, count), splat(factor)), dx + i, count);
  });
  dx[label] = at_label;
}

}  // namespace
}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {
namespace {

/// Beside its values, a row costs about as much as this many more.
constexpr std::size_t row_overhead = 64;

std::size_t rows_per_thread(std::size_t columns) {
  return divide_up(values_per_thread, columns + row_overhead);
}

/// A vector along a narrow row would be mostly idle. So `body(offset, rows, width)` gets as many
/// rows as stay in the cache, for its exponentials to be taken all at once.
template <class Body>
void for_narrow_rows(std::size_t rows, std::size_t columns, Body body) {
  constexpr std::size_t together = 256;
  parallel_for(rows, values_per_thread / narrow_width, [&](Part part) {
    for (std::size_t row = part.begin; row < part.end; row += together) {
      with_width(columns,
                 [&](auto width) { body(row * width, std::min(together, part.end - row), width); });
    }
  });
}

template <class T, class Width>
void narrow_softmax(const T* x, T* y, std::size_t rows, Width width) {
  static const Function exponential = Function::named("exp");
  for (std::size_t at = 0; at < rows * width; at += width) {
    T top = x[at];
    for_each_column(width, [&](std::size_t i) { top = std::max(top, x[at + i]); });
    for_each_column(width, [&](std::size_t i) { y[at + i] = x[at + i] - top; });
  }
  kernels::apply(exponential, y, y, rows * width);
  for (T* row = y; row != y + rows * width; row += width) {
    const T total = sum_of_columns(width, [&](std::size_t i) { return row[i]; });
    for_each_column(width, [factor = 1 / total, row](std::size_t i) { row[i] *= factor; });
  }
}

template <class T, class Width>
void narrow_softmax_backward(const T* y, const T* dy, T* dx, std::size_t rows, Width width,
                             Write write) {
  for (; rows > 0; --rows, y += width, dy += width, dx += width) {
    const T mean = sum_of_columns(width, [&](std::size_t i) { return y[i] * dy[i]; });
    std::array<T, Width::value> row;
    for_each_column(width, [&](std::size_t i) { row[i] = y[i] * (dy[i] - mean); });
    if (write == Write::add) for_each_column(width, [&](std::size_t i) { row[i] += dx[i]; });
    for_each_column(width, [&](std::size_t i) { dx[i] = row[i]; });
  }
}

template <class Body>
void for_each_row(std::size_t rows, std::size_t columns, Body body) {
  parallel_for(rows, rows_per_thread(columns), [&](Part part) {
    for (std::size_t row = part.begin; row < part.end; ++row) body(row, row * columns);
  });
}

}  // namespace

template <class T>
void softmax(const T* x, T* y, std::size_t rows, std::size_t columns) {
  if (columns <= narrow_width) {
    return for_narrow_rows(rows, columns, [=](std::size_t i, std::size_t count, auto width) {
      narrow_softmax(x + i, y + i, count, width);
    });
  }
  for_each_row(rows, columns, [=](std::size_t /*row*/, std::size_t i) {
    TICKGRAPH_DISPATCH(softmax_row(x + i, y + i, columns));
  });
}
TICKGRAPH_INSTANTIATE(softmax);

template <class T>
void softmax_backward(const T* y, const T* dy, T* dx, std::size_t rows, std::size_t columns,
                      Write write) {
  if (columns <= narrow_width) {
    return for_narrow_rows(rows, columns, [=](std::size_t i, std::size_t count, auto width) {
      if constexpr (width == narrow_width) {
        TICKGRAPH_DISPATCH(softmax_backward_in_vectors(y + i, dy + i, dx + i, count, write));
      } else {
        narrow_softmax_backward(y + i, dy + i, dx + i, count, width, write);
      }
    });
  }
  for_each_row(rows, columns, [=](std::size_t /*row*/, std::size_t i) {
    TICKGRAPH_DISPATCH(softmax_row_backward(y + i, dy + i, dx + i, columns, write));
  });
}
TICKGRAPH_INSTANTIATE(softmax_backward);

template <class T>
void log_softmax(const T* x, T* y, std::size_t rows, std::size_t columns) {
  for_each_row(rows, columns, [=](std::size_t /*row*/, std::size_t i) {
    TICKGRAPH_DISPATCH(log_softmax_row(x + i, y + i, columns));
  });
}
TICKGRAPH_INSTANTIATE(log_softmax);

template <class T>
void log_softmax_backward(const T* y, const T* dy, T* dx, std::size_t rows, std::size_t columns,
                          Write write) {
  for_each_row(rows, columns, [=](std::size_t /*row*/, std::size_t i) {
    TICKGRAPH_DISPATCH(log_softmax_row_backward(y + i, dy + i, dx + i, columns, write));
  });
}
TICKGRAPH_INSTANTIATE(log_softmax_backward);

template <class T>
double cross_entropy(const T* logits, const T* labels, Given<T>* probabilities, std::size_t rows,
                     std::size_t columns, const Given<T>* weights) {
  return parallel_sum(rows, rows_per_thread(columns), [=](Part part) {
    TICKGRAPH_DISPATCH(cross_entropy_rows(logits, labels, weights, probabilities, part, columns));
  });
}
TICKGRAPH_INSTANTIATE(cross_entropy);

template <class T>
void cross_entropy_backward(Given<T> factor, const T* probabilities, const T* labels, T* dlogits,
                            std::size_t rows, std::size_t columns, Write write,
                            const Given<T>* weights) {
  for_each_row(rows, columns, [=](std::size_t row, std::size_t i) {
    const T weight = weights == nullptr ? 1 : weights[row];
    if (weight == 0) {
      if (write == Write::store) std::fill_n(dlogits + i, columns, T{0});
      return;
    }
    const auto label = static_cast<std::size_t>(labels[row]);
    TICKGRAPH_DISPATCH(cross_entropy_row_backward(factor * weight, probabilities + i, label,
                                                  dlogits + i, columns, write));
  });
}
TICKGRAPH_INSTANTIATE(cross_entropy_backward);

}  // namespace tickgraph::kernels
#endif
