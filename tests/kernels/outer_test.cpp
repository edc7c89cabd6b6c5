#include "kernels/outer.hpp"

#include <array>

#include "kernels/support.hpp"

namespace tickgraph::kernels {
namespace {

using namespace testing;

/// Each row gets a right factor alone, zeros, a product, and the same added one column on. Pairs of
/// rows share their left factor.
template <class T>
void check_outer_products(std::size_t rows, std::size_t height, std::size_t width) {
  INFO(rows, " rows of ", height, " by ", width);
  const auto left = random_values<T>((rows + 1) / 2 * height, 1);
  const auto right = random_values<T>(rows * width, 2);
  const std::size_t area = height * width;
  const std::size_t columns = area + 2 + width;
  const RowValues<T> lefts{left.data(), height, 2};
  const RowValues<T> rights{right.data(), width};
  const std::array<Outer<T>, 4> products{{{{nullptr, 1}, rights, area + 2},
                                          {{}, {nullptr, 2}, area},
                                          {lefts, rights, 0},
                                          {lefts, rights, 1, Write::add}}};
  std::vector<double> expected(rows * columns);
  for (std::size_t row = 0; row < rows; ++row) {
    double* out = expected.data() + row * columns;
    std::copy_n(right.data() + row * width, width, out + area + 2);
    for (std::size_t i = 0; i < area; ++i) {
      const double product =
          static_cast<double>(left[row / 2 * height + i / width]) * right[row * width + i % width];
      out[i] += product;
      out[i + 1] += product;
    }
  }
  for_each_instruction_set([&] {
    Guarded<double> matrix(expected.size());
    write_outer_products<T>(products, rows, columns, matrix.data());
    check_close(matrix.values(), expected, 2);
  });
}

TEST_CASE_TEMPLATE("outer products are stored and added at every size", T, float, double) {
  for (const std::size_t size : sizes_up_to(73)) {
    for (const std::size_t other : {1, 3}) {
      check_outer_products<T>(3, other, size);
      check_outer_products<T>(3, size, other);
    }
  }
  check_outer_products<T>(0, 2, 2);
  const Threads threads(2);
  check_outer_products<T>(1001, 5, 19);
}

}  // namespace
}  // namespace tickgraph::kernels
