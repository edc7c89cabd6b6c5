#include "kernels/outer.hpp"

#include <algorithm>

#include "kernels/dispatch.hpp"
#include "kernels/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/outer.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tickgraph::kernels::HWY_NAMESPACE {
namespace {

template <class T>
HWY_INLINE Vector<double> load_doubles(const T* from) {
  if constexpr (std::is_same_v<T, double>) {
    return load(from);
  } else {
    return hn::PromoteTo(Tag<double>(), hn::LoadU(hn::Rebind<T, Tag<double>>(), from));
  }
}

/// `Vectors` vectors of `right` stay in registers, and meet every value of `left`.
template <std::size_t Vectors, class T>
HWY_INLINE void write_strip(const T* left, std::size_t height, const T* right, std::size_t width,
                            Write write, double* out) {
  std::array<Vector<double>, Vectors> values;
  unroll<Vectors>([&](auto j)
                      TICKGRAPH_LAMBDA { values[j] = load_doubles(right + j * lanes<double>); });
  for (std::size_t i = 0; i < height; ++i, out += width) {
    const auto factor = splat<double>(left[i]);
    unroll<Vectors>([&](auto j) TICKGRAPH_LAMBDA {
      put(write, hn::Mul(factor, values[j]), out + j * lanes<double>, Whole{});
    });
  }
}

template <class T>
HWY_INLINE void write_outer(const T* left, std::size_t height, const T* right, std::size_t width,
                            Write write, double* out) {
  if (width == 1) {
    std::swap(left, right);
    std::swap(height, width);
  }
  std::size_t j = 0;
  for (; j + 4 * lanes<double> <= width; j += 4 * lanes<double>)
    write_strip<4>(left, height, right + j, width, write, out + j);
  for (; j + lanes<double> <= width; j += lanes<double>)
    write_strip<1>(left, height, right + j, width, write, out + j);
  for (; j < width; ++j) {
    for (std::size_t i = 0; i < height; ++i) {
      const double product = static_cast<double>(left[i]) * right[j];
      out[i * width + j] = write == Write::store ? product : out[i * width + j] + product;
    }
  }
}

template <class T>
HWY_NOINLINE void write_outer_rows(std::span<const Outer<T>> products, Part rows,
                                   std::size_t columns, double* matrix) {
  static constexpr T one = 1;
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    const auto at = [=](const RowValues<T>& values) {
      return values.data + (values.rows_each == 1 ? row : row / values.rows_each) * values.size;
    };
    for (const auto& [left, right, column, write] : products) {
      double* out = matrix + row * columns + column;
      const T* first = left.data == nullptr ? &one : at(left);
      if (right.data == nullptr) {
        std::fill_n(out, right.size, 0);
      } else if (write == Write::store) {
        write_outer(first, left.size, at(right), right.size, Write::store, out);
      } else {
        write_outer(first, left.size, at(right), right.size, Write::add, out);
      }
    }
  }
}

}  // namespace
}  // namespace tickgraph::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tickgraph::kernels {

template <class T>
void write_outer_products(std::span<const Outer<T>> products, std::size_t rows, std::size_t columns,
                          double* matrix) {
  parallel_for(rows, divide_up(values_per_thread, columns), [&](Part part) {
    TICKGRAPH_DISPATCH(write_outer_rows(products, part, columns, matrix));
  });
}
TICKGRAPH_INSTANTIATE(write_outer_products);

}  // namespace tickgraph::kernels
#endif
