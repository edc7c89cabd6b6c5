#pragma once

// Three ways to see a graph as text. None of them computes anything.

#include <string>

#include "tickgraph/graph/graph.hpp"

namespace tickgraph {

/// How `var` is computed, such as `Add(Mul(x, y), z)`. A part that is used again gets a label where
/// it first appears: `Add(%1 = Mul(x, y), %1)`.
template <class T>
std::string expression(const Var<T>& var);

/// A table of the nodes with their shapes and parameter counts, and the totals.
template <class T>
std::string summary(const Graph<T>& graph);

/// A drawing for Graphviz. Valid nodes are green and stale ones orange; a dashed arrow feeds a
/// delay, and a dotted line joins nodes that share a weight.
template <class T>
std::string to_dot(const Graph<T>& graph);

}  // namespace tickgraph
