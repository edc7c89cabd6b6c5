#pragma once

#include <vector>

#include "formats/archive.hpp"
#include "tickgraph/graph/graph.hpp"

namespace tickgraph::testing {

/// Every layer whose weights other libraries lay out differently, from "tokens" of [any, 4] to "y".
/// scripts/foreign_twins.py has the same model in PyTorch and in Keras.
Graph<> twin();

/// Its output for the tokens that the script uses.
std::vector<float> twin_output(const Graph<>& twin);

/// Every registered module on constants, and everything else that a model file can hold. Each
/// result has a name.
Graph<> every_module();

/// Each named Var's value, then the same after a tick.
formats::Archive results_of(const Graph<>& graph);

}  // namespace tickgraph::testing
