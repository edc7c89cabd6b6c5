// The operators of <cmath>, over their whole domains.

#include "kernels/broadcast.hpp"
#include "kernels/support.hpp"

namespace tickgraph::kernels {
namespace {

using namespace testing;

template <class T>
struct Pairs {
  void add(long double left, long double right) {
    a.push_back(static_cast<T>(left));
    b.push_back(static_cast<T>(right));
  }

  std::vector<T> a;
  std::vector<T> b;
};

template <class T>
Pairs<T> hard_pairs() {
  using Limits = std::numeric_limits<T>;
  Pairs<T> pairs;
  std::vector<T> special{0,
                         0.5,
                         1,
                         2,
                         3,
                         1 / Limits::epsilon() + 1,
                         Limits::quiet_NaN(),
                         Limits::infinity(),
                         Limits::max(),
                         Limits::min(),
                         Limits::denorm_min()};
  for (std::size_t i = 0, size = special.size(); i < size; ++i) special.push_back(-special[i]);
  for (const T a : special) {
    for (const T b : special) pairs.add(a, b);
  }
  // Each kind has a run of its own, since one lane can send its whole vector down another path.
  const std::vector<T> x = hard_inputs<T>();
  const auto spread = random_values<long double>(x.size(), 5, -1.2, 1.2);
  for (std::size_t i = 0; i < x.size(); ++i) pairs.add(x[i], x[i * 7919 % x.size()]);
  for (std::size_t i = 0; i < x.size(); ++i) pairs.add(x[i], x[i] * spread[i]);
  for (std::size_t i = 0; i < x.size(); ++i) {  // Powers of every size, and a little beyond.
    pairs.add(x[i], spread[i] * Limits::max_exponent / std::log2(std::abs(x[i])));
  }
  for (int multiple = 1; multiple < 1000; ++multiple) pairs.add(multiple, 0.1L);
  return pairs;
}

template <class T>
void check_operator(std::string_view name, long double (*exact)(long double, long double),
                    double roundings) {
  INFO(name);
  const Pairs<T> pairs = hard_pairs<T>();
  std::vector<long double> expected(pairs.a.size());
  std::ranges::transform(pairs.a, pairs.b, expected.begin(), exact);
  for_each_instruction_set([&] {
    std::vector<T> y(expected.size());
    combine(find_operator(&Facts::name, name).value(), pairs.a.data(), pairs.b.data(), y.data(),
            y.size());
    check_close(y, expected, roundings, std::numeric_limits<T>::min());
    CHECK(std::ranges::equal(y, expected, [](T value, long double other) {
      return std::isnan(other) || std::signbit(value) == std::signbit(other);
    }));
  });
}

TEST_CASE_TEMPLATE("pow, atan2, hypot and fmod are <cmath>'s to a few roundings", T, float,
                   double) {
  check_operator<T>("pow", ::powl, 1.5);
  check_operator<T>("atan2", ::atan2l, 2);
  check_operator<T>("hypot", ::hypotl, 1.5);
  check_operator<T>("fmod", ::fmodl, 0);
}

}  // namespace
}  // namespace tickgraph::kernels
