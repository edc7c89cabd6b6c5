#pragma once

#include <cmath>

namespace curve {

/// The numbers are Jets, or Vars.
template <class Parameters, class X>
auto model(const Parameters& b, const X& x) {
  using std::exp;
  const auto first = (x - b[3]) / b[4];
  const auto second = (x - b[6]) / b[7];
  return b[0] * exp(-b[1] * x) + b[2] * exp(-first * first) + b[5] * exp(-second * second);
}

}  // namespace curve
