#include "kernels/reduce.hpp"

#include "kernels/support.hpp"

namespace tickgraph::kernels {
namespace {

using namespace testing;

template <class T>
void check_sums(std::size_t size) {
  INFO("size ", size);
  const auto a = random_values<T>(size, 1, 0, 1);
  const auto b = random_values<T>(size, 2, 0, 1);
  std::vector<long double> expected(4);
  for (std::size_t i = 0; i < size; ++i) {
    const long double x = a[i];
    expected[0] += x;
    expected[1] += x * b[i];
    expected[2] += x * x;
    expected[3] += (x - b[i]) * (x - b[i]);
  }
  for_each_instruction_set([&] {
    const std::vector<double> sums{sum(a.data(), size), dot(a.data(), b.data(), size),
                                   squared_norm(a.data(), size),
                                   squared_error(a.data(), b.data(), size)};
    check_close(std::vector<T>(sums.begin(), sums.end()), expected, 3);
  });
}

template <class T>
void check_matrix_sums(std::size_t rows, std::size_t columns) {
  INFO(rows, " x ", columns);
  const auto x = random_values<T>(rows * columns, 1, 0, 1);
  std::vector<long double> by_row(rows);
  std::vector<long double> by_column(columns);
  for (std::size_t i = 0; i < x.size(); ++i) {
    by_row[i / columns] += x[i];
    by_column[i % columns] += x[i];
  }
  check_writes<T>(by_row, 4,
                  [&](T* sums, Write write) { row_sums(x.data(), rows, columns, sums, write); });
  check_writes<T>(by_column, 4,
                  [&](T* sums, Write write) { column_sums(x.data(), rows, columns, sums, write); });
}

TEST_CASE_TEMPLATE("sums are right at every length", T, float, double) {
  for (const std::size_t size : sizes_up_to(140)) check_sums<T>(size);
  check_sums<T>(4099);
}

TEST_CASE("sums of millions of floats lose only a few roundings") {
  check_sums<float>(3000001);
  check_matrix_sums<float>(1000001, 2);
}

TEST_CASE("the squared norm of huge floats is finite") {
  const std::vector<float> x(20, 0x1p100F);
  for_each_instruction_set([&] { CHECK(squared_norm(x.data(), x.size()) == 20 * 0x1p200); });
}

TEST_CASE_TEMPLATE("rows and columns are summed at every width", T, float, double) {
  for (const std::size_t columns : sizes_up_to(83)) {
    for (const std::size_t rows : {0, 1, 5, 64, 65}) check_matrix_sums<T>(rows, columns);
  }
}

TEST_CASE_TEMPLATE("the gradient of squared error is twice the difference", T, float, double) {
  for (const std::size_t size : sizes_up_to(35)) {
    const auto a = random_values<T>(size, 1);
    const auto b = random_values<T>(size, 2);
    std::vector<T> expected(size);
    for (std::size_t i = 0; i < size; ++i) expected[i] = (a[i] - b[i]) / 2;
    check_writes<T>(expected, 0, [&](T* da, Write write) {
      squared_error_backward(0.25, a.data(), b.data(), da, size, write);
    });
  }
}

}  // namespace
}  // namespace tickgraph::kernels
