#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "graph/rows/inverse_index.hpp"
#include "graph/rows/row_call.hpp"
#include "graph/rows/sum_tree.hpp"

namespace tickgraph::detail {

template <class T>
class Evaluator;

/// Validity inside an array: the evaluator's part for nodes that are stale in only some rows.
///
/// Such a node is *partial*. These hold beside the invariants of `Graph`:
/// 1. A partial node has its present shapes, and each row that is not listed holds what a fresh
///    evaluation would give, to rounding. The list may be empty, or say "all".
/// 2. Its descendants are stale, and list every row that depends on one of its listed rows.
/// 3. A wholly stale node has only wholly stale descendants. So whole staleness passes through
///    partial nodes, and stale rows stop at a wholly stale one.
///
/// Nothing here is allocated or visited in a graph that never changes rows.
template <class T>
class Rows {
 public:
  explicit Rows(Evaluator<T>& evaluator) : evaluator_(evaluator) {}

  /// Makes stale what depends on these rows of an input or a delay, which still holds its old
  /// values. If it throws, they must be made wholly stale.
  void mark(Node<T>& source, std::span<const Row> rows);

  /// Computes the listed rows of a partial node. Returns false if it must run whole instead.
  bool run(Node<T>& node);

  /// How many rows of a partial node are stale, or nothing if all are.
  std::optional<std::size_t> stale_count(const Node<T>& node) const;

  /// For a trial, and a partial node.
  void remember(const Node<T>& node) { records_[node.id]->stale.remember(); }
  void restore(const Node<T>& node) { records_[node.id]->stale.restore(); }

  /// Of a node that is removed, and of all before their ids change.
  void forget(const Node<T>& node) {
    if (node.id < records_.size()) records_[node.id].reset();
  }
  void forget_all() { records_.clear(); }

 private:
  struct Record {
    RowList stale;
    RowUse use;
    RowCall<T> call;
    SumTree<T> sums;
    InverseIndex<T> inverse;
  };

  /// Rows of a node that have just gone stale, of which its consumers have not heard.
  struct News {
    Node<T>* node;
    std::span<const Row> rows;
    bool all;
  };

  Record& plan(Node<T>& node);
  void tell(Edge<T>& edge, const News& news);
  void add_rows(Edge<T>& edge, Record& record, std::span<const Row> rows);

  Evaluator<T>& evaluator_;
  std::vector<std::unique_ptr<Record>> records_;  ///< By id.
  std::vector<News> news_;
};

}  // namespace tickgraph::detail
