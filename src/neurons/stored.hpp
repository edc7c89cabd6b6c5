#pragma once

// A network in the form in which a model file holds it. docs/neurons.md specifies that.

#include "tickgraph/graph/graph.hpp"
#include "tickgraph/neurons/network.hpp"

namespace tickgraph::detail {

/// Its graph with the present values, and with all that a graph has no use for as named constants.
/// Throws if an activation is a user's function.
Graph<double> stored_graph(const neurons::Network& network);

/// The way back, which trusts nothing and resets the graph.
neurons::Network stored_network(const Graph<double>& graph);

}  // namespace tickgraph::detail
