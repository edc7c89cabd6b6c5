#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "tickgraph/transform/node.hpp"

namespace tickgraph {

/// What looks like a slip in a graph's wiring.
template <class T = float>
struct Findings {
  std::vector<Var<T>> unused_inputs;
  std::vector<Node<T>> dangling_nodes;  ///< Nothing reads them, and they are not named or the loss.
  std::vector<Var<T>> unfed_delays;
  std::vector<std::string>
      unreached_parameters;  ///< Not frozen, yet their gradient is always zero.

  bool empty() const {
    return unused_inputs.empty() && dangling_nodes.empty() && unfed_delays.empty() &&
           unreached_parameters.empty();
  }
};

/// Looks over the wiring, and computes nothing. Parameters are looked at only if there is a loss.
template <class T>
Findings<T> check(const Graph<T>& graph, const Var<T>& loss = {});

/// One line for each finding.
template <class T>
std::ostream& operator<<(std::ostream& out, const Findings<T>& findings);

}  // namespace tickgraph
