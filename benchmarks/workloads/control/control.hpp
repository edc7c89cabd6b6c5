#pragma once

#include <vector>

#include "harness/side.hpp"

namespace control {

/// Checks, then times, `derivative`, which takes a point and the outputs' weights, and returns a
/// range of values.
template <class Derivative>
void serve(const harness::Side& side, Derivative&& derivative) {
  const auto points = side.array<double>("x").rows();
  const auto weights = side.array<double>("weights").rows();
  const auto at = [&](std::size_t index) {
    return derivative(points[index % points.size()].values, weights[index % points.size()].values);
  };
  std::vector<double> values;
  for (std::size_t index = 0; index < points.size(); ++index) {
    const auto matrix = at(index);
    values.insert(values.end(), matrix.begin(), matrix.end());
  }
  side.result(side.setting("order") == 1 ? "jacobians" : "hessians", values);
  side.serve(at);
}

}  // namespace control
