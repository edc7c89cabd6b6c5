// Random windows, against one index at a time.

#include "modules/copy.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <vector>

namespace tickgraph::testing {
namespace {

detail::Window random_window_of(const Shape& whole, std::minstd_rand& random) {
  detail::Window window(whole);
  const std::size_t axis = random() % whole.rank();
  const std::size_t step = 1 + random() % 2;
  if (random() % 2 == 0) window = window.part(axis, whole[axis] / 3, whole[axis] / 2 / step, step);
  for (std::size_t i = 1; i < whole.rank(); ++i) {
    const std::size_t j = random() % (i + 1);
    std::swap(window.shape[i], window.shape[j]);
    std::swap(window.strides.at(i), window.strides.at(j));
  }
  return window;
}

TEST_CASE("gathering and scattering reach just a window's elements, in its order") {
  std::minstd_rand random(1);
  for (int round = 0; round < 400; ++round) {
    constexpr std::array<std::size_t, 7> sizes{1, 2, 3, 8, 9, 17, 40};
    Shape whole;
    for (std::size_t rank = 1 + random() % 4; rank > 0; --rank)
      whole.push_back(sizes.at(random() % (whole.size() > 400 ? 3 : 7)));
    const detail::Window window = random_window_of(whole, random);
    const auto write = round % 3 == 0 ? kernels::Write::add : kernels::Write::store;
    const float old = write == kernels::Write::add ? -1 : 0;
    std::vector<float> numbers(whole.size());
    std::iota(numbers.begin(), numbers.end(), 1.0F);
    std::vector<float> gathered(window.shape.size(), -1);
    std::vector<float> scattered(whole.size(), -1);
    auto expected_gathered = gathered;
    auto expected_scattered = scattered;
    for (std::size_t i = 0; i < gathered.size(); ++i) {
      std::size_t place = window.start;
      for (std::size_t axis = whole.rank(), rest = i; axis-- > 0; rest /= window.shape[axis])
        place += rest % window.shape[axis] * window.strides.at(axis);
      expected_gathered[i] = old + numbers[place];
      expected_scattered[place] = old + numbers[i];
    }
    detail::gather(numbers.data(), window, gathered.data(), write);
    detail::scatter(numbers.data(), scattered.data(), window, write);
    REQUIRE(gathered == expected_gathered);
    REQUIRE(scattered == expected_scattered);
  }
}

}  // namespace
}  // namespace tickgraph::testing
