#include "tickgraph/kernels/arithmetic.hpp"

#include <utility>

#include <functional>
#include "kernels/product.hpp"
#include "kernels/reduce.hpp"
#include "tickgraph/core/error.hpp"

namespace tickgraph::kernels {
namespace {

struct Sides {
  std::size_t rows = 1;
  std::size_t columns = 1;
};

template <class Array>
Sides sides_of(const char* kernel, const Array& array, bool transposed = false) {
  if (!array) throw Error(kernel, ": an array is null");
  Sides sides;
  for (const std::size_t size : array.shape()) sides.rows *= std::exchange(sides.columns, size);
  return transposed ? Sides{sides.columns, sides.rows} : sides;
}

template <class Array>
void require_size(const char* kernel, const char* name, const Array& array, std::size_t size) {
  if (array && array.size() == size) return;
  throw Error(kernel, ": ", name, " must have ", size, " values, got ",
              array ? detail::join("shape ", array.shape()) : "a null array");
}

}  // namespace

template <class T>
void multiply(const Input<T>& a, const Input<T>& b, const View<T>& c,
              const ProductOptions<T>& options) {
  const auto& [transpose_a, transpose_b, write, bias, activation] = options;
  const Sides left = sides_of("multiply", a, transpose_a);
  const Sides right = sides_of("multiply", b, transpose_b);
  const Sides result = sides_of("multiply", c);
  if (left.columns != right.rows || result.rows != left.rows || result.columns != right.columns) {
    throw Error(
        "multiply: a, b and c must be [rows, depth], [depth, columns] and [rows, columns], ",
        "got ", a.shape(), transpose_a ? " transposed, " : ", ", b.shape(),
        transpose_b ? " transposed and " : " and ", c.shape());
  }
  const auto overlaps = [&](const Input<T>& x) {
    const std::less<const T*> before;
    return c.size() != 0 && x.size() != 0 && before(x.begin(), c.end()) &&
           before(c.begin(), x.end());
  };
  if (overlaps(a) || overlaps(b)) throw Error("multiply: c must not overlap a or b");
  if (bias) require_size("multiply", "the bias", bias, result.columns);
  multiply<T>({.rows = result.rows,
               .columns = result.columns,
               .depth = left.columns,
               .a = {a.data(), transpose_a ? left.rows : left.columns, transpose_a},
               .b = {b.data(), transpose_b ? right.rows : right.columns, transpose_b},
               .c = c.data(),
               .c_stride = result.columns,
               .write = write,
               .bias = bias.data(),
               .activation = activation});
}

template <class T>
void apply(const Function& function, const Input<T>& x, const View<T>& y) {
  require_size("apply", "y", y, x.size());
  kernels::apply(function, x.data(), y.data(), y.size());
}

template <class T>
void apply_backward(const Function& function, const Input<T>& x, const Input<T>& y,
                    const Input<T>& dy, const View<T>& dx, Write write) {
  const bool reads_output = backward_reads_output(function);
  const Input<T>& saved = reads_output ? y : x;
  require_size("apply_backward", reads_output ? "y" : "x", saved, dy.size());
  require_size("apply_backward", "dx", dx, dy.size());
  apply_backward(function, saved.data(), dy.data(), dx.data(), dx.size(), write);
}

template <class T>
void column_sums(const Input<T>& x, const View<T>& sums, Write write) {
  const auto [rows, columns] = sides_of("column_sums", x);
  require_size("column_sums", "the sums", sums, columns);
  column_sums(x.data(), rows, columns, sums.data(), write);
}

template <class T>
void row_sums(const Input<T>& x, const View<T>& sums, Write write) {
  const auto [rows, columns] = sides_of("row_sums", x);
  require_size("row_sums", "the sums", sums, rows);
  row_sums(x.data(), rows, columns, sums.data(), write);
}

template void multiply(const Input<float>&, const Input<float>&, const View<float>&,
                       const ProductOptions<float>&);
template void apply(const Function&, const Input<float>&, const View<float>&);
template void apply_backward(const Function&, const Input<float>&, const Input<float>&,
                             const Input<float>&, const View<float>&, Write);
template void column_sums(const Input<float>&, const View<float>&, Write);
template void row_sums(const Input<float>&, const View<float>&, Write);
template void multiply(const Input<double>&, const Input<double>&, const View<double>&,
                       const ProductOptions<double>&);
template void apply(const Function&, const Input<double>&, const View<double>&);
template void apply_backward(const Function&, const Input<double>&, const Input<double>&,
                             const Input<double>&, const View<double>&, Write);
template void column_sums(const Input<double>&, const View<double>&, Write);
template void row_sums(const Input<double>&, const View<double>&, Write);

}  // namespace tickgraph::kernels
