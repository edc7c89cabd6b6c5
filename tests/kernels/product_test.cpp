#include "kernels/product.hpp"

#include "kernels/blas.hpp"
#include "kernels/support.hpp"
#include "support/allocations.hpp"

namespace tickgraph::kernels {
namespace {

using namespace testing;

/// A product and its arrays. The values are small integers, so every order of summation is exact.
/// The gaps in a and b hold NaN.
template <class T>
class Case {
 public:
  /// The bits of `variant` choose the two transpositions, gaps between rows, adding, a bias,
  /// a scale, and the activation.
  Case(std::size_t rows, std::size_t columns, std::size_t depth, unsigned variant)
      : product_{rows, columns, depth}, variant_(variant) {
    const std::size_t gap = has(2) ? 3 : 0;
    product_.a = make_factor(a_, rows, depth, has(0), gap);
    product_.b = make_factor(b_, depth, columns, has(1), gap);
    product_.c_stride = columns + gap;
    product_.write = has(3) ? Write::add : Write::store;
    bias_ = integers(columns);
    product_.bias = has(4) ? bias_.data() : nullptr;
    product_.scale = has(5) ? -0.5 : 1;
    if (has(6)) product_.activation = {has(7) ? Function::abs : Function::relu};
    c_ = integers(rows * product_.c_stride);
    for (std::size_t row = 0; row < rows && !has(3); ++row) {
      std::fill_n(c_.data() + row * product_.c_stride, columns, nan);
    }
  }

  void check() {
    INFO(product_.rows, " x ", product_.columns, " x ", product_.depth, ", variant ", variant_);
    const std::vector<T> expected = reference();
    for_each_instruction_set([&] {
      Guarded<T> c(c_);
      product_.c = c.data();
      multiply(product_);
      check_close(c.values(), expected, 0);
    });
  }

 private:
  static constexpr T nan = std::numeric_limits<T>::quiet_NaN();

  [[nodiscard]] bool has(int bit) const { return ((variant_ >> bit) & 1) != 0; }

  std::vector<T> integers(std::size_t size) {
    std::vector<T> values(size);
    for (T& value : values) value = static_cast<T>(engine_() % 9) - 4;
    return values;
  }

  Factor<T> make_factor(std::vector<T>& values, std::size_t rows, std::size_t columns,
                        bool transposed, std::size_t gap) {
    if (transposed) std::swap(rows, columns);
    values = integers(rows * (columns + gap));
    for (std::size_t row = 0; row < rows; ++row) {
      std::fill_n(values.data() + row * (columns + gap) + columns, gap, nan);
    }
    return {values.data(), columns + gap, transposed};
  }

  static T at(const Factor<T>& factor, std::size_t i, std::size_t j) {
    return factor.data[factor.transposed ? j * factor.stride + i : i * factor.stride + j];
  }

  [[nodiscard]] std::vector<T> reference() const {
    std::vector<T> c = c_;
    for (std::size_t i = 0; i < product_.rows; ++i) {
      for (std::size_t j = 0; j < product_.columns; ++j) {
        T sum = 0;
        for (std::size_t k = 0; k < product_.depth; ++k)
          sum += at(product_.a, i, k) * at(product_.b, k, j);
        T& value = c[i * product_.c_stride + j];
        value = product_.scale * sum + (has(4) ? bias_[j] : 0) + (has(3) ? value : 0);
        if (has(6) && value < 0) value = has(7) ? -value : 0;
      }
    }
    return c;
  }

  Product<T> product_;
  unsigned variant_;
  std::minstd_rand engine_;
  std::vector<T> a_, b_, c_, bias_;
};

/// Checks every combination of the sizes in the four layouts, with the other options at random.
template <class T>
void check_sizes(const std::vector<std::size_t>& rows, const std::vector<std::size_t>& columns,
                 const std::vector<std::size_t>& depths) {
  std::minstd_rand engine;
  for (const std::size_t m : rows) {
    for (const std::size_t n : columns) {
      for (const std::size_t k : depths) {
        for (unsigned layout = 0; layout < 4; ++layout)
          Case<T>(m, n, k, layout + 4 * (engine() % 64)).check();
      }
    }
  }
}

/// x times its own transpose.
template <class T>
std::vector<T> gram(const std::vector<T>& x, std::size_t rows) {
  std::vector<T> c(rows * rows);
  const std::size_t depth = x.size() / rows;
  multiply<T>({rows, rows, depth, {x.data(), depth}, {x.data(), depth, true}, c.data(), rows});
  return c;
}

TEST_CASE_TEMPLATE("products are exact at every edge of a tile", T, float, double) {
  check_sizes<T>(sizes_up_to(19), sizes_up_to(35), {1, 6});
}

TEST_CASE_TEMPLATE("thin products are exact at every edge of a vector", T, float, double) {
  check_sizes<T>({1}, sizes_up_to(270), {7});
  check_sizes<T>({1, 2, 3, 4, 7}, {1, 2, 3, 4, 5, 9, 17}, sizes_up_to(35));
  check_sizes<T>(sizes_up_to(9), {1, 6, 127, 131}, {229});
  check_sizes<T>({15, 16, 17, 127, 128, 133}, {1, 2, 3, 4}, {1, 32, 37, 515});
}

TEST_CASE_TEMPLATE("products are exact across blocks of rows and of depth", T, float, double) {
  check_sizes<T>({1, 2, 13, 31}, {5, 41, 300}, {161, 321, 700});
  check_sizes<T>({421, 2100}, {19}, {3, 330});
  check_sizes<T>({1, 2}, {1, 7}, {20000});
  check_sizes<T>({1, 14}, {1299, 2570}, {2, 70});
}

TEST_CASE_TEMPLATE("a product's options combine freely", T, float, double) {
  for (unsigned variant = 0; variant < 256; ++variant) {
    for (const std::size_t rows : {1, 2, 17}) {
      for (const std::size_t columns : {1, 35}) Case<T>(rows, columns, 70, variant).check();
    }
    Case<T>(3, 5, 0, variant).check();
  }
}

TEST_CASE_TEMPLATE("products are exact when threads share them", T, float, double) {
  const Threads threads(3);
  check_sizes<T>({1, 70}, {1001}, {650});
  check_sizes<T>({1001}, {1, 35}, {650});
}

TEST_CASE("a product keeps NaN and infinity in their own rows, through ReLU too") {
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const std::vector<float> a{nan, infinity, -infinity, 2};
  for_each_instruction_set([&] {
    for (const std::size_t columns : {1, 5, 32}) {
      const std::vector<float> b(columns, 1);
      Guarded<float> c(4 * columns);
      multiply<float>({.rows = 4,
                       .columns = columns,
                       .depth = 1,
                       .a = {a.data(), 1},
                       .b = {b.data(), columns},
                       .c = c.data(),
                       .c_stride = columns,
                       .activation = {Function::relu}});
      std::vector<float> expected;
      for (const float value : {nan, infinity, 0.0F, 2.0F})
        expected.insert(expected.end(), columns, value);
      check_close(c.values(), expected, 0);
    }
  });
}

TEST_CASE("a product repeats bit for bit on two threads") {
  const Threads threads(2);
  const auto x = random_values<float>(std::size_t{100} * 333, 1);
  for_each_instruction_set([&] {
    const auto first = gram(x, 100);
    for (int i = 0; i < 5; ++i) CHECK(gram(x, 100) == first);
  });
}

TEST_CASE_TEMPLATE("products large enough for BLAS take every option", T, float, double) {
  constexpr std::size_t size = blas_size;
  Case<T>(size + 1, size + 2, size / 4, 0b0101'0101).check();
  Case<T>(size + 2, size + 1, size / 4 + 1, 0b0011'1010).check();
}

TEST_CASE_TEMPLATE("one row is multiplied at every edge of a tile, with a bias or without", T,
                   float, double) {
  for (std::size_t columns = 1; columns <= 200; ++columns) {
    for (const std::size_t depth : {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 25, 65}) {
      if (depth * columns * sizeof(T) > short_row_bytes) continue;
      INFO(depth, " by ", columns);
      const auto x = random_values<T>(depth, 1);
      const auto w = random_values<T>(depth * columns, 2);
      const auto bias = random_values<T>(columns, 3);
      std::vector<long double> plain(columns), biased(columns);
      for (std::size_t j = 0; j < columns; ++j) {
        for (std::size_t k = 0; k < depth; ++k) plain[j] += 1.0L * x[k] * w[k * columns + j];
        biased[j] = plain[j] + bias[j];
      }
      for_each_instruction_set([&] {
        Guarded<T> without(columns), with(columns);
        multiply_one_row<T>(x.data(), w.data(), nullptr, without.data(), depth, columns);
        multiply_one_row<T>(x.data(), w.data(), bias.data(), with.data(), depth, columns);
        check_close(without.values(), plain, static_cast<double>(depth + 1));
        check_close(with.values(), biased, static_cast<double>(depth + 1));
      });
    }
  }
}

TEST_CASE("products allocate nothing after the first") {
  for (const int count : {1, 2}) {
    const Threads threads(count);
    for (const std::size_t size : {std::size_t{5}, std::size_t{100}, blas_size}) {
      const std::vector<float> x(size * size, 1);
      std::vector<float> c(x.size());
      const Product<float> product{size,     size, size, {x.data(), size}, {x.data(), size, true},
                                   c.data(), size};
      multiply(product);
      CHECK(allocations_in([&] { multiply(product); }) == 0);
    }
  }
}

}  // namespace
}  // namespace tickgraph::kernels
