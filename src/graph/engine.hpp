#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "graph/clock.hpp"
#include "graph/differentiator.hpp"
#include "graph/evaluator.hpp"
#include "graph/names.hpp"
#include "graph/noise_seeds.hpp"
#include "graph/serials.hpp"
#include "graph/weight_table.hpp"

namespace tickgraph::detail {

template <class T>
struct NodeChange {
  std::vector<Node<T>*> added = {};
  std::vector<Node<T>*> rewired = {};
  std::vector<Node<T>*> pruned = {};
};

/// Hears of changes to a graph's structure: before, when it may refuse by throwing, and after.
template <class T>
struct Listener {
  virtual ~Listener() = default;
  virtual void review(const NodeChange<T>& change) = 0;
  virtual void changed(const NodeChange<T>& change) noexcept = 0;
};

/// What `Graph` and `Var` are handles to. It owns the nodes, and adds, changes and removes them.
template <class T>
class Engine {
 public:
  /// Unless it is committed, its end removes the nodes that were added while it lived, and takes
  /// back the shapes and values that they gave to weights. Transactions nest.
  class Transaction {
   public:
    explicit Transaction(Engine& engine);
    Transaction(const Transaction&) = delete;
    Transaction& operator=(const Transaction&) = delete;
    ~Transaction();

    /// The outermost transaction first tells the listeners of the new nodes, and throws if one of
    /// them refuses.
    void commit();
    void commit_untold() { committed_ = true; }

   private:
    Engine& engine_;
    std::size_t first_id_;
    std::size_t new_weights_;
    bool committed_ = false;
  };

  /// Where a clone came from, and what became of the source's outputs.
  struct Origin {
    std::weak_ptr<const Engine> source;
    std::unordered_map<std::uint64_t, std::uint64_t> outputs;  ///< By `key`.
  };

  explicit Engine(Seed seed) : seed(seed) {}

  /// An output as a number, which is safe to keep when its node may be removed.
  std::uint64_t key(Output<T> output) const {
    return std::uint64_t{serials.of(output.node->id)} << 32 | output.index;
  }

  /// The weights in the order of first use.
  std::vector<WeightUse<T>*> weights_in_order() const;

  // Each of these adds nothing if it throws. A name may be empty.
  Node<T>& add_input(const std::string& name, const Shape& shape);
  Node<T>& add_constant(const ArrayRef<T>& values);
  Node<T>& add_parameter(const std::string& weight_name, const Parameter<T>& parameter);
  Node<T>& add_delay(const std::string& name, const Shape& shape, const ArrayRef<T>& initial,
                     std::size_t steps, bool window = false);
  Node<T>& add_module(AnyModule<T> module, std::span<const Output<T>> inputs,
                      Mode mode = Mode::follow);

  /// Connects a delay to its source.
  void feed(Node<T>& delay, Output<T> source);

  /// What feeds the node if it is a delay. Otherwise, or if nothing does, the node is null.
  Output<T> source_of(const Node<T>& node) const {
    return node.kind == NodeKind::delay ? clock.delay(node).source : Output<T>{};
  }

  /// Each tells all listeners, which cannot change or evaluate the graph meanwhile.
  void review(const NodeChange<T>& change);
  void announce(const NodeChange<T>& change);

  /// Destroys a node that has no consumers.
  void remove(Node<T>& node);

  /// Frees the ids from `first` on, whose nodes have been removed and have never had a Var.
  void forget_ids(std::size_t first);

  void set(Node<T>& node, const ArrayRef<T>& values);
  void set_rows(Node<T>& node, const RowNumbers& rows, const ArrayRef<T>& values);
  void assign(Node<T>& node, const ArrayRef<T>& values);
  void unset(Node<T>& node);
  void invalidate(Node<T>& node);
  void set_training(bool training);
  void pin(Node<T>& node, Mode mode);
  void give_roles(Node<T>& node, std::uint8_t roles);

  const Seed seed;
  std::uint64_t children = 0;
  std::uint64_t edits = 0;
  std::size_t derivative_nodes = 0;  ///< Those with that role.
  Origin origin;
  std::vector<Listener<T>*> listeners;

  Nodes<T> nodes;
  Serials<T> serials;

  /// By id: numbers that rise from each producer to its consumers. Edits keep them, and they are
  /// missing for the nodes that came since the last. Closing the gaps drops them all.
  std::vector<std::uint64_t> ranks;

  Names<T> names;
  NoiseSeeds noise_seeds;
  Evaluator<T> evaluator{nodes, names};
  WeightTable<T> weights{evaluator};
  Clock<T> clock{evaluator, names};
  Differentiator<T> differentiator{evaluator, weights, names};

 private:
  struct NewWeight {
    Weight<T> weight;
    bool was_ready;
  };

  /// Returns the next id.
  std::size_t open_transaction();
  Node<T>& adopt(typename Node<T>::Pointer node);
  Node<T>& add_source(NodeKind kind, const std::string& name, const Shape& shape);
  [[gnu::noinline]] void set_with_checks(Node<T>& node, const ArrayRef<T>& values);
  void store(Node<T>& node, const ArrayRef<T>& values, const Shape& shape);
  Shape shape_for(Node<T>& node, const ArrayRef<T>& values) const;
  void write_rows(Node<T>& node, const T* values, bool all_rows);
  View<const T> stage(const ArrayRef<T>& values, const Shape& shape);

  std::vector<NewWeight> new_weights_;  ///< First used within the open transactions.
  std::size_t open_transactions_ = 0;
  std::size_t gaps_ = 0;  ///< The nulls among the nodes.
  Buffer staging_;
  std::vector<Row> changed_rows_;
};

}  // namespace tickgraph::detail
