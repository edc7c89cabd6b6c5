#pragma once

#include <vector>

#include "harness/side.hpp"

namespace harness {

/// Checks, then times, `evaluate(point, residuals, jacobian)` at the rows of the array "points".
template <class Evaluate>
void serve_jacobians(const Side& side, std::size_t count, const Evaluate& evaluate) {
  const auto points = side.array<double>("points").rows();
  std::vector<double> residuals(count);
  std::vector<double> jacobian(count * points[0].values.size());
  const auto step = [&](std::size_t index) {
    evaluate(points[index % points.size()].values.data(), residuals, jacobian.data());
  };
  step(1);
  side.result("residuals", residuals);
  side.result("jacobian", jacobian);
  side.serve(step);
}

}  // namespace harness
