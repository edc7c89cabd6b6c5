#include "modules/table/array.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>

#include "tickgraph/core/error.hpp"

namespace tickgraph::testing {
namespace {

/// The first difference, or nothing.
std::string difference(const Array& actual, const Array& expected, double limit) {
  if (actual.shape != expected.shape || actual.values.size() != expected.values.size()) {
    return detail::join("has shape ", actual.shape, ", not ", expected.shape);
  }
  double largest = 1;
  for (const double value : expected.values) {
    if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  for (std::size_t i = 0; i < actual.values.size(); ++i) {
    const double a = actual.values[i];
    const double b = expected.values[i];
    if (a == b || std::abs(a - b) <= limit * largest || (std::isnan(a) && std::isnan(b))) continue;
    return detail::join("has ", a, " at ", i, ", not ", b);
  }
  return {};
}

}  // namespace

void check_close(const std::string& what, const Array& actual, const Array& expected,
                 double limit) {
  const std::string fault = difference(actual, expected, limit);
  CHECK_MESSAGE(fault.empty(), what, " ", fault);
}

void check_close(const std::string& what, const Arrays& actual, const Arrays& expected,
                 double limit) {
  CHECK_MESSAGE(actual.size() == expected.size(), what);
  for (std::size_t i = 0; i < std::min(actual.size(), expected.size()); ++i) {
    check_close(detail::join(what, ' ', i), actual[i], expected[i], limit);
  }
}

}  // namespace tickgraph::testing
