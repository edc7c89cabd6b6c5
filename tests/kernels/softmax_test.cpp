#include "kernels/softmax.hpp"

#include "kernels/support.hpp"

namespace tickgraph::kernels {
namespace {

using namespace testing;
using ExactRow = std::vector<long double>;

/// Everything that follows from the definition p = exp(x) / sum(exp(x)).
struct Expected {
  ExactRow p, log_p, p_gradient, log_p_gradient, loss_gradient;
  long double loss = 0;

  template <class T>
  void add_row(const T* x, const T* dy, std::size_t label, std::size_t size) {
    long double total = 0;
    for (std::size_t j = 0; j < size; ++j) total += std::exp(static_cast<long double>(x[j]));
    const std::size_t start = p.size();
    for (std::size_t j = 0; j < size; ++j) {
      log_p.push_back(x[j] - std::log(total));
      p.push_back(std::exp(log_p.back()));
    }
    loss -= log_p[start + label];
    for (std::size_t j = 0; j < size; ++j) {
      p_gradient.push_back(0);
      log_p_gradient.push_back(0);
      for (std::size_t i = 0; i < size; ++i) {
        const long double log_slope = (i == j ? 1 : 0) - p[start + j];
        log_p_gradient.back() += dy[i] * log_slope;
        p_gradient.back() += dy[i] * log_slope * p[start + i];
      }
      loss_gradient.push_back((p[start + j] - (j == label ? 1 : 0)) / 2);
    }
  }
};

template <class T>
void check_rows(std::size_t rows, std::size_t columns) {
  INFO(rows, " x ", columns);
  const auto x = random_values<T>(rows * columns, 1, -4, 2);
  const auto dy = random_values<T>(x.size(), 2);
  std::vector<T> labels(rows);
  Expected expected;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::size_t label = (row * 7 + columns - 1) % columns;
    labels[row] = static_cast<T>(label);
    expected.add_row(&x[row * columns], &dy[row * columns], label, columns);
  }
  for_each_instruction_set([&] {
    Guarded<T> y(x);
    softmax(y.data(), y.data(), rows, columns);
    check_close(y.values(), expected.p, 6, 0);
    log_softmax(x.data(), y.data(), rows, columns);
    check_close(y.values(), expected.log_p, 3);
    const double loss = cross_entropy(x.data(), labels.data(), y.data(), rows, columns);
    check_close(y.values(), expected.p, 6, 0);
    check_close<T>({static_cast<T>(loss)}, ExactRow{expected.loss}, 6);
    CHECK(cross_entropy(x.data(), labels.data(), nullptr, rows, columns) == loss);
  });
  const std::vector<T> p(expected.p.begin(), expected.p.end());
  const std::vector<T> log_p(expected.log_p.begin(), expected.log_p.end());
  check_writes<T>(expected.p_gradient, 3, [&](T* dx, Write write) {
    softmax_backward(p.data(), dy.data(), dx, rows, columns, write);
  });
  check_writes<T>(expected.log_p_gradient, 4, [&](T* dx, Write write) {
    log_softmax_backward(log_p.data(), dy.data(), dx, rows, columns, write);
  });
  check_writes<T>(expected.loss_gradient, 1, [&](T* dx, Write write) {
    cross_entropy_backward(0.5, p.data(), labels.data(), dx, rows, columns, write);
  });
}

TEST_CASE_TEMPLATE("softmax and cross-entropy match their definitions at every width", T, float,
                   double) {
  for (std::size_t columns = 1; columns <= 83; ++columns) check_rows<T>(3, columns);
}

TEST_CASE("threads share the rows of softmax and cross-entropy") {
  const Threads threads(2);
  check_rows<float>(1001, 10);
}

TEST_CASE_TEMPLATE("softmax takes huge logits and minus infinity, and passes NaN on", T, float,
                   double) {
  constexpr T infinity = std::numeric_limits<T>::infinity();
  constexpr T nan = std::numeric_limits<T>::quiet_NaN();
  const std::vector<T> x{1e4, -1e4, 0, -1e4, -infinity, -1e4, 1, nan, 2};
  const T label = 1;
  for_each_instruction_set([&] {
    Guarded<T> y(x.size());
    softmax(x.data(), y.data(), 3, 3);
    check_close(y.values(), std::vector<T>{1, 0, 0, 0.5, 0, 0.5, nan, nan, nan}, 0);
    CHECK(cross_entropy(x.data(), &label, nullptr, 1, 3) == 2e4);
  });
}

}  // namespace
}  // namespace tickgraph::kernels
