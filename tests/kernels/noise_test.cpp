#include "kernels/noise.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

#include "kernels/support.hpp"

namespace tickgraph::testing {
namespace {

using kernels::Write;

constexpr std::size_t many = 100000;

/// 1 where a value is kept, and 0 where it is dropped.
std::vector<double> mask(std::uint64_t key, double rate, std::size_t size) {
  std::vector<double> values(size, 1);
  kernels::dropout(key, rate, values.data(), values.data(), size, Write::store);
  for (double& value : values) value = value == 0 ? 0 : 1;
  return values;
}

std::vector<double> normals(std::uint64_t key, std::size_t size) {
  std::vector<double> values(size, 0);
  kernels::add_normal_noise(key, 1, values.data(), values.data(), size);
  return values;
}

/// Checks that `event(i)` happens with this probability, to within 4.5 standard errors.
template <class Event>
void check_frequency(std::size_t trials, double probability, Event event) {
  double count = 0;
  for (std::size_t i = 0; i < trials; ++i) count += event(i) ? 1 : 0;
  const double expected = probability * static_cast<double>(trials);
  CHECK(std::abs(count - expected) <= 4.5 * std::sqrt(expected * (1 - probability)));
}

}  // namespace

TEST_CASE_TEMPLATE("a key gives one draw on every machine and at every size", T, float, double) {
  const std::vector<double> kept = mask(7, 0.25, many);
  const std::vector<double> noise = normals(7, many);
  const Threads threads(3);
  std::vector<std::size_t> sizes = sizes_up_to(35);
  sizes.insert(sizes.end(), {1023, 1024, 1025, 50001});
  for (const std::size_t size : sizes) {
    CAPTURE(size);
    const std::vector<T> x = random_values<T>(size, 1);
    std::vector<double> dropped(size);
    std::vector<double> perturbed(size);
    for (std::size_t i = 0; i < size; ++i) {
      dropped[i] = kept[i] * x[i] / 0.75;
      perturbed[i] = x[i] + 0.5 * noise[i];
    }
    check_writes<T>(dropped, 2, [&](T* y, Write write) {
      kernels::dropout(7, 0.25, x.data(), y, size, write);
    });
    for_each_instruction_set([&] {
      Guarded<T> y(size);
      kernels::add_normal_noise(7, 0.5, x.data(), y.data(), size);
      const std::vector<T> values = y.values();
      check_close(std::vector<float>(values.begin(), values.end()), perturbed, 16);
    });
  }
}

TEST_CASE("dropout drops at its rate, independently across positions and keys") {
  for (const double rate : {0.0, 0.001, 0.3, 0.9, 1.0}) {
    const std::vector<double> kept = mask(1, rate, many);
    check_frequency(many, rate, [&](std::size_t i) { return kept[i] == 0; });
  }
  const std::vector<double> kept = mask(2, 0.5, 2 * many);
  for (const std::size_t lag : {1, 2, 8, 16, 256, 1024, 65536}) {
    check_frequency(many, 0.5, [&](std::size_t i) { return kept[i] == kept[i + lag]; });
  }
  const std::vector<double> next = mask(3, 0.5, many);
  check_frequency(many, 0.5, [&](std::size_t i) { return kept[i] == next[i]; });
}

TEST_CASE("a dropped value is zero even if it was not finite") {
  std::vector<float> x{std::numeric_limits<float>::infinity(), std::nanf(""), 1};
  kernels::dropout(1, 1, x.data(), x.data(), x.size(), Write::store);
  CHECK(x == std::vector<float>(3, 0));
}

TEST_CASE("normal noise has the normal distribution, independently across positions") {
  const std::vector<double> noise = normals(4, 2 * many);
  for (const double limit : {-3.5, -2.0, -1.0, -0.3, 0.0, 0.5, 1.5, 3.0}) {
    const double below = std::erfc(-limit / std::numbers::sqrt2) / 2;
    check_frequency(2 * many, below, [&](std::size_t i) { return noise[i] < limit; });
  }
  const double beyond_one = std::erfc(1 / std::numbers::sqrt2);
  for (const std::size_t lag : {1, 16, 32, 1024}) {
    check_frequency(many, 0.5, [&](std::size_t i) { return noise[i] * noise[i + lag] > 0; });
    check_frequency(many, beyond_one * beyond_one, [&](std::size_t i) {
      return std::min(std::abs(noise[i]), std::abs(noise[i + lag])) > 1;
    });
  }
}

}  // namespace tickgraph::testing
