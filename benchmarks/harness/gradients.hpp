#pragma once

#include <vector>

#include "harness/side.hpp"
#include "tickgraph/optim/objective.hpp"

namespace harness {

/// Checks, then times, the value and the gradient at the rows of the array "points".
inline void serve_gradients(const Side& side, const tickgraph::Objective& f) {
  const auto points = side.array<double>("points").rows();
  std::vector<double> gradient(f.size());
  const auto evaluate = [&](std::size_t index) {
    return f(points[index % points.size()].values.data(), gradient.data());
  };
  std::vector<double> values;
  std::vector<double> gradients;
  for (std::size_t index = 0; index < points.size(); ++index) {
    values.push_back(evaluate(index));
    gradients.insert(gradients.end(), gradient.begin(), gradient.end());
  }
  side.result("values", values);
  side.result("gradients", gradients);
  side.serve(evaluate);
}

}  // namespace harness
