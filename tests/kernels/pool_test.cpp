#include "kernels/pool.hpp"

#include <limits>
#include <vector>

#include "support.hpp"
#include "windows.hpp"

namespace tickgraph::testing {
namespace {

using kernels::Divisor;
using kernels::Window;
using kernels::Write;

/// Checks that `run(dx, write)` stores these gradients, and then adds them.
template <class T, class Run>
void check_gradient(std::vector<double> expected, Run run) {
  Guarded<T> dx(expected.size());
  for (const Write write : {Write::store, Write::add}) {
    run(dx.data(), write);
    check_close(dx.values(), expected, 8);
    for (double& gradient : expected) gradient *= 2;
  }
}

template <class T>
void check_max(const Window& window, std::size_t channels) {
  // Few distinct values make ties, and all are below the zero that padding might be taken for.
  auto x = random_values<T>(window.input_pixels() * channels, 1, -9, -1);
  for (T& value : x) value = std::round(value);
  for (std::size_t i = 5; i < x.size(); i += 23) x[i] = std::numeric_limits<T>::quiet_NaN();
  for (std::size_t i = 2; i < x.size(); i += 7) x[i] = -std::numeric_limits<T>::infinity();
  const auto dy = random_values<T>(window.output_pixels() * channels, 2);

  std::vector<double> y(dy.size(), -std::numeric_limits<double>::infinity());
  std::vector<std::size_t> sources(dy.size(), x.size());
  for_each_tap(window, [&](std::size_t out, std::size_t /*tap*/, std::size_t in) {
    for (std::size_t c = 0; c < channels; ++c) {
      const std::size_t i = in * channels + c;
      const std::size_t k = out * channels + c;
      if (sources[k] < x.size() && !(x[i] > y[k]) && !std::isnan(x[i])) continue;
      y[k] = x[i];
      sources[k] = i;
    }
  });
  std::vector<double> dx(x.size() + 1);
  for (std::size_t k = 0; k < dy.size(); ++k) dx[sources[k]] += dy[k];
  dx.pop_back();

  Guarded<T> result(y.size());
  Guarded<kernels::Winner<T>> winners(y.size());
  max_pool(window, channels, x.data(), result.data(), winners.data());
  check_close(result.values(), y, 0);
  check_gradient<T>(dx, [&](T* to, Write write) {
    max_pool_backward(window, channels, winners.data(), dy.data(), to, write);
  });
}

template <class T>
void check_average(const Window& window, std::size_t channels, Divisor divisor) {
  const auto x = random_values<T>(window.input_pixels() * channels, 1);
  const auto dy = random_values<T>(window.output_pixels() * channels, 2);
  std::vector<std::size_t> inside(window.output_pixels());
  for_each_tap(window, [&](std::size_t out, std::size_t, std::size_t) { ++inside[out]; });
  std::vector<double> y(dy.size());
  std::vector<double> dx(x.size());
  for_each_tap(window, [&](std::size_t out, std::size_t /*tap*/, std::size_t in) {
    const auto count =
        static_cast<double>(divisor == Divisor::inside ? inside[out] : window.taps());
    for (std::size_t c = 0; c < channels; ++c) {
      y[out * channels + c] += x[in * channels + c] / count;
      dx[in * channels + c] += dy[out * channels + c] / count;
    }
  });

  Guarded<T> result(y.size());
  average_pool(window, channels, divisor, x.data(), result.data());
  check_close(result.values(), y, 4);
  check_gradient<T>(dx, [&](T* to, Write write) {
    average_pool_backward(window, channels, divisor, dy.data(), to, write);
  });
}

template <class T>
void check(const Window& window, std::size_t channels) {
  INFO(describe(window), "; channels ", channels);
  for_each_instruction_set([&] {
    check_max<T>(window, channels);
    check_average<T>(window, channels, Divisor::inside);
    check_average<T>(window, channels, Divisor::window);
  });
}

TEST_CASE_TEMPLATE("pooling follows its definition for any window and width", T, float, double) {
  std::minstd_rand random(2);
  for (std::size_t channels = 1; channels <= 82; ++channels) {
    check<T>(random_window(random), channels);
    check<T>({2, axis(4, 2, 2), axis(3, 3, 3)}, channels);
  }
}

TEST_CASE("the mean of a large image keeps its digits") {
  const std::vector<float> x(1000 * 1000, 0.1F);
  float mean = 0;
  average_pool({1, axis(1000, 1000), axis(1000, 1000)}, 1, Divisor::inside, x.data(), &mean);
  check_close(std::vector{mean}, std::vector{0.1}, 16, 0);
  check<float>({3, axis(5, 5), axis(4, 4)}, 11);
}

TEST_CASE("pooling gives the same on several threads") {
  const Threads threads(3);
  check<float>({4, axis(30, 3, 2, 1, 1, 1), axis(31, 3, 2, 1, 1, 1)}, 20);
}

}  // namespace
}  // namespace tickgraph::testing
