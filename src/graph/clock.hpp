#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "graph/delay.hpp"
#include "graph/evaluator.hpp"
#include "tickgraph/graph/graph.hpp"

namespace tickgraph::detail {

/// A graph's delays, which change together or not at all.
template <class T>
class Clock {
 public:
  Clock(Evaluator<T>& evaluator, const Names<T>& names) : evaluator_(evaluator), names_(names) {}

  void add(Node<T>& node, const ArrayRef<T>& initial, std::size_t steps);

  /// Drops the node's delay if it is one, and leaves unfed any delay that it feeds.
  void forget(Node<T>& node);

  const std::vector<std::unique_ptr<Delay<T>>>& delays() const { return delays_; }
  Delay<T>& delay(const Node<T>& node) const { return *by_node_.at(&node); }

  /// Throws unless `node` is a delay that `source` can feed.
  void check_feed(Node<T>& node, Output<T> source) const;

  /// Replaces the present value, by one of a shape that fits. With a new batch size, the values on
  /// their way become the initial one.
  void set(Node<T>& node, View<const T> values);

  void tick();
  void reset(std::optional<std::size_t> batch);
  State<T> state() const;
  void restore(const State<T>& state);

 private:
  std::string place(const Delay<T>& delay) const { return names_.place({&delay.node()}); }
  void invalidate();

  Evaluator<T>& evaluator_;
  const Names<T>& names_;
  std::vector<std::unique_ptr<Delay<T>>> delays_;
  std::unordered_map<const Node<T>*, Delay<T>*> by_node_;
};

}  // namespace tickgraph::detail
