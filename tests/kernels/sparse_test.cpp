#include "kernels/sparse.hpp"

#include "kernels/support.hpp"

namespace tickgraph::testing {
namespace {

constexpr std::size_t sparse_width = 90;

/// Rows of every length up to beyond four of the widest vectors, scattered and consecutive.
template <class T>
struct SparseCase {
  explicit SparseCase(std::size_t repeats) {
    std::minstd_rand engine(1);
    for (std::size_t i = 0; i < 2 * 70 * repeats; ++i) {
      const auto count = static_cast<std::uint32_t>(i / 2 % 70);
      const bool consecutive = i % 2 == 1 && count > 0;
      rows.push_back({static_cast<std::uint32_t>(columns.size()), count, consecutive});
      for (std::size_t k = 0; k < count; ++k) {
        columns.push_back(consecutive ? sparse_width - count + k : engine() % sparse_width);
      }
    }
    weights = random_values<T>(columns.size(), 2);
  }

  kernels::SparseMatrix<T> matrix() const { return {rows, columns.data(), weights.data()}; }

  template <class Visit>
  void for_each_entry(Visit visit) const {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (std::size_t k = 0; k < rows[row].count; ++k) visit(row, rows[row].first + k);
    }
  }

  std::vector<kernels::SparseRow> rows;
  std::vector<std::uint32_t> columns;
  std::vector<T> weights;
  std::vector<T> x = random_values<T>(sparse_width, 3);
};

}  // namespace

TEST_CASE_TEMPLATE("a sparse product is the sum of its entries", T, float, double) {
  const SparseCase<T> c(10);
  const std::vector<T> bias = random_values<T>(c.rows.size(), 4);
  std::vector<long double> expected(bias.begin(), bias.end());
  c.for_each_entry([&](std::size_t row, std::size_t k) {
    expected[row] += static_cast<long double>(c.weights[k]) * c.x[c.columns[k]];
  });
  const std::vector<std::uint16_t> short_columns(c.columns.begin(), c.columns.end());
  for (const int variant : {0, 1, 2, 3}) {
    const Threads threads(1 + variant % 2);
    kernels::SparseMatrix<T> matrix = c.matrix();
    if (variant >= 2) matrix.short_columns = short_columns.data();
    for_each_instruction_set([&] {
      Guarded<T> y(bias.size());
      kernels::sparse_product(matrix, c.x.data(), bias.data(), y.data());
      check_close(y.values(), expected, 70);
    });
  }
}

TEST_CASE_TEMPLATE("a sparse product adds to both gradients", T, float, double) {
  const SparseCase<T> c(1);
  const std::vector<T> dy = random_values<T>(c.rows.size(), 5);
  std::vector<long double> expected_dx(sparse_width, 1);
  std::vector<long double> expected_dw(c.weights.size(), 1);
  c.for_each_entry([&](std::size_t row, std::size_t k) {
    expected_dx[c.columns[k]] += static_cast<long double>(dy[row]) * c.weights[k];
    expected_dw[k] += static_cast<long double>(dy[row]) * c.x[c.columns[k]];
  });
  for_each_instruction_set([&] {
    Guarded<T> dx(std::vector<T>(sparse_width, 1));
    Guarded<T> dw(std::vector<T>(c.weights.size(), 1));
    kernels::sparse_product_backward(c.matrix(), c.x.data(), dy.data(), dx.data(), nullptr);
    kernels::sparse_product_backward(c.matrix(), c.x.data(), dy.data(), nullptr, dw.data());
    check_close(dx.values(), expected_dx, 70);
    check_close(dw.values(), expected_dw, 2);
  });
}

}  // namespace tickgraph::testing
