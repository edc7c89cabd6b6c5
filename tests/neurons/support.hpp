#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "support/errors.hpp"
#include "tickgraph/neurons/network.hpp"

namespace tickgraph::testing {

using neurons::Network;
using neurons::Unit;
using Numbers = std::vector<double>;
using Units = std::vector<Unit>;

inline const neurons::NeuronOptions linear{.activation = "none"};

inline double logistic(double x) { return 1 / (1 + std::exp(-x)); }

inline Numbers draw_numbers(std::size_t count, Random& random, double low = -1, double high = 1) {
  Numbers numbers(count);
  for (double& number : numbers) number = random.uniform(low, high);
  return numbers;
}

/// Every neuron's weights, and then every neuron's bias, read one by one.
inline Numbers numbers_of(const Network& network) {
  Numbers numbers;
  for (const Unit& unit : network.units()) {
    for (const auto& connection : unit.connections()) numbers.push_back(connection.weight);
  }
  for (const Unit& unit : network.units()) {
    if (unit.kind() == neurons::Kind::neuron) numbers.push_back(unit.bias());
  }
  return numbers;
}

inline void check_near(const Numbers& actual, const Numbers& expected, double tolerance = 1e-12) {
  REQUIRE(actual.size() == expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double limit = tolerance * std::max(1.0, std::abs(expected[i]));
    if (std::abs(actual[i] - expected[i]) <= limit) continue;
    FAIL("value ", i, " is ", actual[i], ", expected ", expected[i]);
  }
}

}  // namespace tickgraph::testing
