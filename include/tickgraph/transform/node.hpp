#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tickgraph/graph/graph.hpp"

namespace tickgraph {

/// A read-only handle to one node of a graph. Once the node is pruned, using it throws.
template <class T = float>
class Node {
 public:
  /// The node that produces `var`.
  explicit Node(const Var<T>& var);

  /// Its module's type, or "input", "constant", "parameter" or "delay".
  std::string_view type() const;

  /// A copy of its module, which shares the weights. Empty for the four kinds above.
  AnyModule<T> module() const;

  /// What it reads. A delay's input is what feeds it.
  std::vector<Var<T>> inputs() const;
  std::vector<Var<T>> outputs() const;

  friend bool operator==(const Node&, const Node&) = default;

 private:
  Var<T> first_output_;
};

template <class T>
Node<T> producer(const Var<T>& var) {
  return Node<T>(var);
}

/// The nodes that read `var`, delays that it feeds included, each once and in order of creation.
template <class T>
std::vector<Node<T>> consumers(const Var<T>& var);

/// Every node, in an order in which they can run: that of creation, unless an edit rules it out.
template <class T>
std::vector<Node<T>> nodes(const Graph<T>& graph);

}  // namespace tickgraph
