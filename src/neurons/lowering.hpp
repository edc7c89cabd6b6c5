#pragma once

// A network as a graph:
//
//     next    = SparseLinear "neurons" of [values, inputs], in which nodes and inputs are relays
//     values  = a delay that `next` feeds
//     outputs = relays of `next`
//
// If inputs have activations, relays apply those first. No gradient goes there unless the inputs
// want one, so such a function needs no derivative.

#include "neurons/state.hpp"
#include "tickgraph/graph/graph.hpp"

namespace tickgraph::detail {

/// A new graph that shares the network's parameters. Its delay holds the initial values.
Lowered lower(NetworkState& network);

/// The graph on which the network ticks.
const Lowered& ticking(NetworkState& network);

}  // namespace tickgraph::detail
