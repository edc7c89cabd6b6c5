#pragma once

#include "graph/blueprint.hpp"
#include "tickgraph/graph/graph.hpp"

namespace tickgraph::detail {

/// Gives the blueprint weights of its own, with the same values and the same ties among them.
template <class T>
void duplicate_weights(Blueprint<T>& blueprint);

/// A new graph from a description of `source` or of a part of it. It takes over the seed, the mode,
/// the delays' state and the values of inputs that have one, and maps the source's Vars to its own.
template <class T>
Graph<T> clone(const Graph<T>& source, Blueprint<T> blueprint, const CloneOptions& options);

}  // namespace tickgraph::detail
