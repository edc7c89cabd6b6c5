#include "tickgraph/nn/sample.hpp"

#include <cmath>

namespace tickgraph::nn {

double SampleInput::draw(Random& random) const {
  const double value = low == high ? low : random.uniform(low, high);
  return whole ? std::floor(value) : value;
}

}  // namespace tickgraph::nn
