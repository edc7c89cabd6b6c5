#include "kernels/product.hpp"

#include <algorithm>

#include "kernels/blas.hpp"
#include "kernels/dispatch.hpp"
#include "kernels/parallel.hpp"
#include "kernels/transpose.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/product.cpp"
#include <hwy/foreach_target.h>

#include "kernels/product_thin-inl.hpp"
#include "kernels/product_tiled-inl.hpp"
#include "kernels/reduce-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {
namespace {

/// Without any depth the sums are zero, and neither factor may be touched.
template <class T>
HWY_NOINLINE void finish_empty(const Product<T>& product, const Destination<T>& to) {
  for (std::size_t row = 0; row < product.rows; ++row) {
    for_each_vector<T>(product.columns, [&](std::size_t column, auto count) TICKGRAPH_LAMBDA {
      to.finish(zeros<T>(), row, column, count);
    });
  }
}

/// Any activation but ReLU costs so much more than a store that fusing it would gain nothing.
template <class T>
HWY_NOINLINE void activate(const Product<T>& product) {
  if (product.c_stride == product.columns) {
    return apply(product.activation, product.c, product.c, product.rows * product.columns);
  }
  for (std::size_t row = 0; row < product.rows; ++row) {
    T* c = product.c + row * product.c_stride;
    apply(product.activation, c, c, product.columns);
  }
}

template <class T>
HWY_NOINLINE void multiply_large(const Product<T>& product, Destination<T> to) {
  blas_multiply(product);
  if (to.bias == nullptr && !to.relu) return;
  to.add = true;
  to.scale = 1;
  finish_empty(product, to);
}

template <class T>
HWY_INLINE Destination<T> destination_of(const Product<T>& product) {
  return {product.c,
          product.c_stride,
          product.bias,
          product.scale,
          product.write == Write::add,
          product.activation.kind == Function::relu};
}

template <class T>
HWY_INLINE void activate_unless_fused(const Product<T>& product) {
  const Function::Kind kind = product.activation.kind;
  if (kind != Function::identity && kind != Function::relu) activate(product);
}

template <class T>
HWY_NOINLINE void multiply_short_row(const Product<T>& product) {
  multiply_row(strided(product.a), product.b.data, product.b.stride, product.depth, product.columns,
               destination_of(product));
  activate_unless_fused(product);
}

template <class T>
HWY_NOINLINE void multiply_vectors(const Product<T>& product) {
  const T* a = product.a.data;
  const T* b = product.b.data;
  const double sum = sum_terms<T>(product.depth, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    return hn::Mul(load(a + i, count), load(b + i, count));
  });
  destination_of(product).finish(static_cast<T>(sum), 0);
  activate_unless_fused(product);
}

template <class T>
HWY_NOINLINE void multiply_one_column(const T* x, const T* w, const T* bias, T* y,
                                      std::size_t depth) {
  auto even = zeros<T>();
  auto odd = zeros<T>();
  std::size_t i = 0;
  for (; i + 2 * lanes<T> <= depth; i += 2 * lanes<T>) {
    even = hn::MulAdd(load(x + i), load(w + i), even);
    odd = hn::MulAdd(load(x + i + lanes<T>), load(w + i + lanes<T>), odd);
  }
  for_each_vector<T>(depth - i, [&](std::size_t j, auto count) TICKGRAPH_LAMBDA {
    even = hn::MulAdd(load(x + i + j, count), load(w + i + j, count), even);
  });
  *y = sum_of_lanes(hn::Add(even, odd)) + (bias == nullptr ? 0 : *bias);
}

template <class T>
HWY_NOINLINE void multiply_one_number(T x, const T* w, const T* bias, T* y, std::size_t columns) {
  for_each_vector<T>(columns, [=](std::size_t i, auto count) TICKGRAPH_LAMBDA {
    store(hn::MulAdd(splat(x), load(w + i, count), load(bias + i, count)), y + i, count);
  });
}

template <class T>
HWY_NOINLINE void multiply_columns(const T* x, const T* w, const T* bias, T* y, std::size_t depth,
                                   std::size_t columns) {
  if (columns == 1) return multiply_vectors<T>({1, 1, depth, {x}, {w}, y, 1, Write::store, bias});
  multiply_row<T>({x, 0, 1}, w, columns, depth, columns, {.c = y, .bias = bias});
}

template <class T>
HWY_NOINLINE void pack_panels(const Factor<T>& b, std::size_t depth, std::size_t columns,
                              T* panels) {
  constexpr std::size_t width = tile_vectors * lanes<T>;
  for (std::size_t column = 0; column < columns; column += width, panels += width * depth) {
    b.transposed ? pack_transposed_panel<tile_vectors>(b.data + column * b.stride, b.stride, depth,
                                                       width, panels)
                 : pack_panel<tile_vectors>(b.data + column, b.stride, depth, width, panels);
  }
}

template <class T>
HWY_NOINLINE void multiply_panels(const Product<T>& product, std::size_t begin, std::size_t end) {
  constexpr std::size_t width = tile_vectors * lanes<T>;
  for (std::size_t column = begin; column < end; column += width) {
    run_strip<tile_vectors, T>({strided(product.a), product.b.data + column * product.depth, width,
                                0, product.rows, width, product.depth,
                                destination_of(product).at(0, column)});
  }
}

/// Picks a method by the shape. benchmarks/kernels/product_sweep.cpp shows where each one wins.
template <class T>
HWY_NOINLINE void multiply_matrices(const Product<T>& product) {
  const auto& [rows, columns, depth, a, b, c, c_stride, write, bias, activation, scale] = product;
  const Destination<T> to = destination_of(product);
  const std::size_t few_rows = columns < tile_vectors * lanes<T> ? 3 : 1;
  // Turning the result around must cost less than the idle lanes of a tile would.
  const bool is_narrow =
      columns < lanes<T> &&
      (a.transposed ? rows >= lanes<T> && depth * (lanes<T> - columns) >= 4 * columns * lanes<T>
                    : columns <= dot_rows && rows > few_rows && depth >= 2 * lanes<T>);
  if (depth == 0) {
    finish_empty(product, to);
  } else if (is_narrow) {
    multiply_narrow(product, to);
  } else if (!b.transposed && rows <= few_rows) {
    for (std::size_t row = 0; row < rows; ++row) {
      multiply_long_row(strided(a).at(row, 0), b.data, b.stride, depth, columns, to.at(row, 0));
    }
  } else if (b.transposed && !a.transposed && rows <= 2 * dot_rows &&
             depth >= rows * std::min<std::size_t>(2 * lanes<T>, 12)) {
    multiply_by_dots(product, to);
  } else if (std::min(rows, columns) >= blas_size && blas_is_better(product)) {
    multiply_large(product, to);
  } else {
    multiply_tiled(product, to);
  }
  activate_unless_fused(product);
}

/// Networks that run a sample at a time spend their lives in the first two cases, so those make no
/// call that they can avoid.
template <class T>
void multiply_on_one_thread(const Product<T>& product) {
  if (product.rows == 1 && product.depth > 0) {
    if (product.columns == 1 && strided(product.a).step == 1 &&
        strided(product.b).row_stride == 1) {
      return multiply_vectors(product);
    }
    if (!product.b.transposed && product.depth * product.columns * sizeof(T) <= short_row_bytes) {
      return multiply_short_row(product);
    }
  }
  multiply_matrices(product);
}

}  // namespace
}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {
namespace {

template <class T>
void multiply_part(const Product<T>& product) {
  TICKGRAPH_DISPATCH(multiply_on_one_thread(product));
}

template <class T>
Product<T> rows_of(Product<T> product, std::size_t begin, std::size_t end) {
  product.rows = std::min(end, product.rows) - begin;
  product.a.data += product.a.transposed ? begin : begin * product.a.stride;
  product.c += begin * product.c_stride;
  return product;
}

template <class T>
Product<T> columns_of(Product<T> product, std::size_t begin, std::size_t end) {
  product.columns = std::min(end, product.columns) - begin;
  product.b.data += product.b.transposed ? begin * product.b.stride : begin;
  product.c += begin;
  if (product.bias != nullptr) product.bias += begin;
  return product;
}

/// Cuts the longer side of c, so that the factor which every thread reads is the smaller one.
template <class T>
[[gnu::noinline]] void multiply_in_parts(const Product<T>& product) {
  const bool by_columns = product.columns >= product.rows;
  const std::size_t unit = by_columns ? 64 / sizeof(T) : 4;  // a cache line, or an efficient tile
  const std::size_t unit_work = unit * product.depth * std::min(product.rows, product.columns);
  parallel_for(divide_up(std::max(product.rows, product.columns), unit),
               divide_up(multiply_adds_per_thread, unit_work), [&](Part part) {
                 multiply_part((by_columns ? columns_of<T> : rows_of<T>)(product, part.begin * unit,
                                                                         part.end * unit));
               });
}

}  // namespace

template <class T>
void multiply(const Product<T>& product) {
  const std::size_t outputs = product.rows * product.columns;
  if (outputs == 0) return;
  if (outputs * product.depth >= 2 * multiply_adds_per_thread) return multiply_in_parts(product);
  multiply_part(product);
}
TICKGRAPH_INSTANTIATE(multiply);

std::size_t panel_form() { return static_cast<std::size_t>(target()); }

template <class T>
void pack_panels(const Factor<T>& b, std::size_t depth, std::size_t columns, T* panels) {
  TICKGRAPH_DISPATCH(pack_panels(b, depth, columns, panels));
}
TICKGRAPH_INSTANTIATE(pack_panels);

template <class T>
void multiply_by_panels(const Product<T>& product) {
  constexpr std::size_t unit = 128 / sizeof(T);
  if (product.rows == 0) return;
  parallel_for(product.columns / unit,
               divide_up(multiply_adds_per_thread, unit * product.depth * product.rows),
               [&](Part part) {
                 TICKGRAPH_DISPATCH(multiply_panels(product, part.begin * unit, part.end * unit));
               });
}
TICKGRAPH_INSTANTIATE(multiply_by_panels);

template <class T>
void multiply_one_row(const T* x, const T* w, const T* bias, T* y, std::size_t depth,
                      std::size_t columns) {
  // A longer sum needs the more accurate order of `multiply_vectors`.
  if (columns == 1 && depth <= 256) {
    TICKGRAPH_DISPATCH(multiply_one_column(x, w, bias, y, depth));
  }
  if (depth == 1 && bias != nullptr) {
    TICKGRAPH_DISPATCH(multiply_one_number(*x, w, bias, y, columns));
  }
  TICKGRAPH_DISPATCH(multiply_columns(x, w, bias, y, depth, columns));
}
TICKGRAPH_INSTANTIATE(multiply_one_row);

}  // namespace tickgraph::kernels
#endif
