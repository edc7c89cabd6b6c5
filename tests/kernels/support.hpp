#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "kernels/common.hpp"
#include "tickgraph/kernels/machine.hpp"

namespace tickgraph::testing {

/// Runs `test` once with each instruction set that the machine has.
template <class Test>
void for_each_instruction_set(Test&& test) {
  const std::string before = instruction_set();
  for (const std::string& name : instruction_sets()) {
    INFO("instruction set ", name);
    set_instruction_set(name);
    test();
  }
  set_instruction_set(before);
}

/// Sets the thread count for a scope.
class Threads {
 public:
  explicit Threads(int count) { set_threads(count); }
  ~Threads() { set_threads(before_); }
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;

 private:
  int before_ = threads();
};

/// 0, 1, ... `last`.
inline std::vector<std::size_t> sizes_up_to(std::size_t last) {
  std::vector<std::size_t> sizes(last + 1);
  std::iota(sizes.begin(), sizes.end(), 0);
  return sizes;
}

/// Seeded values, uniform in [low, high).
template <class T>
std::vector<T> random_values(std::size_t size, unsigned seed, double low = -1, double high = 1) {
  std::minstd_rand engine(seed + 1);
  engine.discard(2);
  std::vector<T> values(size);
  for (T& value : values) {
    const double fraction = static_cast<double>(engine()) / std::minstd_rand::modulus;
    value = static_cast<T>(low + (high - low) * fraction);
  }
  return values;
}

/// Special values, then values of every magnitude, densest where the functions bend.
template <class T>
std::vector<T> hard_inputs() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> x{0,
                   1,
                   Limits::quiet_NaN(),
                   Limits::infinity(),
                   Limits::max(),
                   Limits::min(),
                   Limits::denorm_min()};
  for (const double limit : {1.0, 6.0, 110.0, 750.0}) {
    for (const T value : random_values<T>(1500, 1, 0, limit)) x.push_back(value);
  }
  for (const double exponent : random_values<double>(1000, 2, Limits::min_exponent - Limits::digits,
                                                     Limits::max_exponent)) {
    x.push_back(static_cast<T>(std::exp2(exponent)));
  }
  // Beside 1, the halves that `round` decides, and where sinh and cosh are last finite.
  for (int bits = 1; bits <= Limits::digits; ++bits) {
    const T step = std::ldexp(T{1}, -bits);
    x.insert(x.end(), {1 - step, 1 + step, T{0.5} - step / 2, 1 / step + T{0.5}, 1 / step - 1});
  }
  x.push_back(std::log(Limits::max()) + T{0.5});
  for (std::size_t i = 0, size = x.size(); i < size; ++i) x.push_back(-x[i]);
  return x;
}

/// An unaligned array between guard values, which must be intact when it is destroyed.
template <class T>
class Guarded {
 public:
  explicit Guarded(const std::vector<T>& values) : storage_(values.size() + 2 * margin, guard) {
    std::copy(values.begin(), values.end(), data());
  }
  /// Starts as NaN, which shows if a kernel reads what it should only write.
  explicit Guarded(std::size_t size)
      : Guarded(std::vector<T>(size, std::numeric_limits<T>::quiet_NaN())) {}
  ~Guarded() {
    const auto intact = std::count(storage_.begin(), storage_.begin() + margin, guard) +
                        std::count(storage_.end() - margin, storage_.end(), guard);
    CHECK_MESSAGE(intact == 2 * margin, "a kernel wrote outside its output");
  }
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;

  T* data() { return storage_.data() + margin; }
  [[nodiscard]] std::vector<T> values() const {
    return {storage_.begin() + margin, storage_.end() - margin};
  }

 private:
  static constexpr std::ptrdiff_t margin = 33;
  static constexpr T guard = -12345;
  std::vector<T> storage_;
};

/// Checks that each value is within `roundings` epsilons of T, relative to the larger of the
/// expected value and `floor`. NaN must meet NaN, and an infinity the same infinity.
template <class T, class Exact>
void check_close(const std::vector<T>& actual, const std::vector<Exact>& expected, double roundings,
                 double floor = 1) {
  REQUIRE(actual.size() == expected.size());
  const double tolerance = roundings * std::numeric_limits<T>::epsilon();
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const auto rounded = static_cast<T>(expected[i]);
    if (actual[i] == rounded || (std::isnan(actual[i]) && std::isnan(rounded))) continue;
    const auto error = std::abs(actual[i] - expected[i]);
    if (std::isfinite(rounded) && error <= tolerance * std::max<double>(std::abs(rounded), floor)) {
      continue;
    }
    FAIL_CHECK("value ", i, " is ", actual[i], ", expected ", rounded, ", off by ", error);
    return;
  }
}

/// Checks that `kernel(output, write)` stores `expected`, and adds it, with each instruction set.
template <class T, class Exact, class Kernel>
void check_writes(std::vector<Exact> expected, double roundings, Kernel kernel) {
  const std::vector<T> start = random_values<T>(expected.size(), 99);
  for_each_instruction_set([&] {
    Guarded<T> output(start.size());
    kernel(output.data(), kernels::Write::store);
    check_close(output.values(), expected, roundings);
  });
  for (std::size_t i = 0; i < start.size(); ++i) expected[i] += start[i];
  for_each_instruction_set([&] {
    Guarded<T> output(start);
    kernel(output.data(), kernels::Write::add);
    check_close(output.values(), expected, 2 * roundings + 1);
  });
}

}  // namespace tickgraph::testing
