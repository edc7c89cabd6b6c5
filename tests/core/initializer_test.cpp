#include "tickgraph/core/initializer.hpp"

#include <algorithm>
#include <cmath>
#include <valarray>
#include <vector>

#include "support/errors.hpp"

using namespace tickgraph;
using testing::check_error;

namespace {

std::vector<double> drawn(const Initializer& initializer, const Shape& shape) {
  std::vector<double> values(shape.size());
  Random random(1);
  initializer({values.data(), shape}, random);
  return values;
}

}  // namespace

TEST_CASE("the generator gives SplitMix64's published sequence") {
  Random random(1234567);
  CHECK(random() == 6457827717110365317U);
  CHECK(random() == 3203168211198807973U);
  CHECK(Random(random.state())() == 9817491932198370423U);
}

TEST_CASE("normal numbers have the moments of a normal, and whole ones are even") {
  Random random;
  constexpr int count = 200'000;
  std::vector<double> moments(5);
  std::vector<double> shares(3);
  for (int i = 0; i < count; ++i) {
    const double x = random.normal();
    for (int power = 1; power <= 4; ++power) moments[power] += std::pow(x, power) / count;
    shares[random.below(3)] += 1.0 / count;
  }
  // Four standard errors each.
  CHECK(std::abs(moments[1]) < 0.009);
  CHECK(std::abs(moments[2] - 1) < 0.013);
  CHECK(std::abs(moments[4] - 3) < 0.088);
  for (const double share : shares) CHECK(std::abs(share - 1.0 / 3) < 0.0043);
}

TEST_CASE("initializers have the deviation and the bound of their definitions") {
  const Shape shape{3, 3, 50, 150};  // fan_in 450, fan_out 1350
  constexpr double cut = 0.8796256610342398;
  const double uniform = std::sqrt(3.0);
  struct Expected {
    const char* name;
    double deviation;
    double bound_in_deviations;
  };
  for (const Expected& expected : {Expected{"glorot_uniform", std::sqrt(2.0 / 1800), uniform},
                                   Expected{"glorot_normal", std::sqrt(2.0 / 1800), 2 / cut},
                                   Expected{"he_uniform", std::sqrt(2.0 / 450), uniform},
                                   Expected{"he_normal", std::sqrt(2.0 / 450), 2 / cut},
                                   Expected{"truncated_normal", 0.05 * cut, 2 / cut},
                                   Expected{"random_uniform", 0.05 / uniform, uniform}}) {
    INFO(std::string(expected.name));
    const std::vector<double> values = drawn(expected.name, shape);
    double squares = 0;
    for (const double value : values) squares += value * value;
    const double deviation = std::sqrt(squares / static_cast<double>(values.size()));
    CHECK(std::abs(deviation / expected.deviation - 1) < 0.01);
    const auto [low, high] = std::ranges::minmax(values);
    for (const double extreme : {-low, high}) {
      CHECK(extreme / expected.deviation <= expected.bound_in_deviations + 1e-12);
      CHECK(extreme / expected.deviation > 0.99 * expected.bound_in_deviations);
    }
  }
  CHECK(drawn({}, {2, 2}) == drawn("glorot_uniform", {2, 2}));
  CHECK(drawn("ones", {2}) == std::vector<double>{1, 1});
}

TEST_CASE("orthogonal gives orthonormal columns, or rows if there are fewer") {
  for (const Shape& shape :
       {Shape{7, 7}, Shape{2, 5, 3}, Shape{4, 9}, Shape{1, 1}, Shape{101, 101}, Shape{50, 200}}) {
    const std::vector<double> q = drawn("orthogonal", shape);
    const std::size_t columns = shape.back();
    const std::size_t rows = q.size() / columns;
    const auto at = [&](std::size_t vector, std::size_t k) {
      return rows < columns ? q[vector * columns + k] : q[k * columns + vector];
    };
    for (std::size_t i = 0; i < std::min(rows, columns); ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        double dot = 0;
        for (std::size_t k = 0; k < std::max(rows, columns); ++k) dot += at(i, k) * at(j, k);
        CHECK(std::abs(dot - (i == j ? 1 : 0)) < 1e-14);
      }
    }
  }
  check_error([] { drawn("orthogonal", {3}); }, {"two axes", "[3]"});
}

TEST_CASE("orthogonal is Gram-Schmidt on the seed's normal vectors, one after another") {
  for (const Shape& shape : {Shape{37, 148}, Shape{65, 65}, Shape{20, 7}}) {
    const bool by_rows = shape[0] < shape[1];
    const auto [count, length] = std::ranges::minmax(shape);
    const std::vector<double> q = drawn("orthogonal", shape);
    Random random(1);
    std::vector<std::valarray<double>> basis;
    double worst = 0;
    for (std::size_t i = 0; i < count; ++i) {
      std::valarray<double> next(length);
      for (double& value : next) value = random.normal();
      for (const auto& earlier : basis) next -= (next * earlier).sum() * earlier;
      next /= std::sqrt((next * next).sum());
      for (std::size_t k = 0; k < length; ++k) {
        worst = std::max(worst, std::abs(q[by_rows ? i * length + k : k * count + i] - next[k]));
      }
      basis.push_back(next);
    }
    CHECK(worst < 1e-12);
  }
}

TEST_CASE("an initializer is a known name or a function") {
  const Initializer own = [](View<double> values, Random& /*random*/) { values[1] = 4; };
  CHECK(drawn(own, {2}) == std::vector<double>{0, 4});
  check_error([] { return Initializer("xavier"); }, {"'xavier'", "glorot_uniform"});
  check_error([&] { drawn(Initializer::from_setting(own.to_setting()), {2}); }, {"function"});
}
