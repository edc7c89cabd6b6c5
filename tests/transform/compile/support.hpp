#pragma once

#include <doctest/doctest.h>

#include <sstream>
#include <string>
#include <vector>

#include "modules/table/rig.hpp"
#include "support/allocations.hpp"
#include "support/errors.hpp"
#include "tickgraph/modules/lambda.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/transform/compile.hpp"

namespace tickgraph::testing {

using Values = std::vector<double>;

inline Values values_of(View<const double> view) { return {view.begin(), view.end()}; }

inline ArrayRef<double> given(const Array& array) { return {array.values, array.shape}; }

inline Array random_array(const Shape& shape, Seed seed = 1) {
  return draw({reals(shape)}, usual_batch, seed).front();
}

/// Initial biases of zero and scales of one would hide faults. A statistic may be a variance.
inline void randomize_weights(const Graph<double>& graph, Seed seed) {
  for (const auto& [name, weight] : graph.weights()) {
    const auto range = weight.trainable() ? reals(weight.shape()) : positive(weight.shape());
    assign(weight, draw({range}, usual_batch, seed.derive(name)).front());
  }
}

inline std::string schedule_of(const Compiled<double>& function) {
  std::ostringstream text;
  text << function;
  return text.str();
}

/// How often the printed schedule has these words.
inline int count_in(const Compiled<double>& function, const std::string& words) {
  const std::string text = schedule_of(function);
  int count = 0;
  for (auto at = text.find(words); at != std::string::npos; at = text.find(words, at + 1)) ++count;
  return count;
}

inline int step_count(const Compiled<double>& function) { return count_in(function, "\n"); }

/// Counts each of the modules that a fused step is made of.
inline int module_count(const Compiled<double>& function) {
  return step_count(function) + count_in(function, " + ");
}

/// Checks that the function gives for `input` what the graph does from `x` to `y`.
inline void check_agreement(const Compiled<double>& function, const Var<double>& x,
                            const Var<double>& y, const Array& input) {
  assign(x, input);
  check_close("output", copy_of(function(given(input)).view(0)), copy_of(y.view()), 1e-12);
}

}  // namespace tickgraph::testing
