#pragma once

#include "graph/fixture.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/transform/edit.hpp"
#include "tickgraph/transform/show.hpp"

namespace tickgraph::toys {

/// Two inputs: x is 2 and y is 3.
struct WithTwoInputs : WithInput {
  WithTwoInputs() { y.set(3); }
  Var<double> y = g.input("y", {1});
};

}  // namespace tickgraph::toys
