#pragma once

#include <memory>
#include <vector>

#include "tickgraph/transform/node.hpp"

namespace tickgraph {

/// One change to a graph's structure: an application of a module, a `feed`, or an `Edit`.
template <class T = float>
struct Change {
  std::vector<Node<T>> added;
  std::vector<Node<T>> rewired;  ///< They read other Vars, or run another module.
  std::vector<Node<T>> pruned;
};

/// Hears of every change to one graph's structure for as long as it lives. Derive from it.
///
/// Its functions may look at the graph, but not change or evaluate it. Clones have no observers.
template <class T = float>
class Observer {
 public:
  explicit Observer(const Graph<T>& graph);
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer();

  /// Called first, when rewired nodes are still as they were. To veto the change, throw: the graph
  /// stays as it was, and the exception goes to whoever asked for the change.
  virtual void review(const Change<T>& /*change*/) {}

  /// Called once the change is made. Pruned nodes can be looked at until it returns. It must not
  /// throw.
  virtual void changed(const Change<T>& /*change*/) {}

 private:
  class Link;
  std::unique_ptr<Link> link_;
};

}  // namespace tickgraph
