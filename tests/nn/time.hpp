#pragma once

// What the tests of recurrent layers, Subgraph and Scan share.

#include <doctest/doctest.h>

#include <vector>

#include "modules/table/rig.hpp"
#include "support/allocations.hpp"
#include "support/errors.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/scan.hpp"
#include "tickgraph/nn/subgraph.hpp"

namespace tickgraph::testing {

using Numbers = std::vector<double>;
using Names = std::vector<std::string>;

inline Array random_array(const Shape& shape, Seed seed = 1) {
  return draw({reals(shape)}, 0, seed)[0];
}

template <class T>
Numbers numbers(View<const T> view) {
  return {view.begin(), view.end()};
}

template <class T>
Names weight_names(const Graph<T>& graph) {
  Names names;
  for (const NamedWeight<T>& named : graph.weights()) names.push_back(named.name);
  return names;
}

/// The sum of its inputs so far.
template <class T>
Var<T> running_sum(const Var<T>& x) {
  const Var<T> total = x.graph().delay(x.shape(), 0, {.name = "total"});
  Var<T> next = total + x;
  total.feed(next);
  return next;
}

}  // namespace tickgraph::testing
