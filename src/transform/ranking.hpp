#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <unordered_map>

#include "graph/engine.hpp"
#include "graph/order.hpp"

namespace tickgraph::detail {

/// The order in which a graph's nodes can run, and what an edit makes of it. Ranks lie far apart,
/// so a few nodes can move between two others while the rest of the graph goes unvisited.
template <class T>
class Ranking {
 public:
  /// Ranks the nodes that have no rank yet.
  explicit Ranking(Engine<T>& engine) : engine_(engine), ranks_(engine.ranks) {
    if (ranks_.empty()) ranks_ = spread(in_order<T>(engine.nodes));
    // No rank is above that of its place, and a node that no edit has met reads only older ones.
    while (ranks_.size() < engine.nodes.size()) ranks_.push_back(rank_of_place(ranks_.size()));
  }

  std::uint64_t before(const Node<T>* node) const { return ranks_[node->id]; }
  std::uint64_t after(const Node<T>* node) const {
    if (!all_new_.empty()) return all_new_[node->id];
    const auto found = moved_.find(node->id);
    return found == moved_.end() ? before(node) : found->second;
  }

  /// Moves `producer`, and what it reads in the new wiring, in front of `reader`. Throws if that
  /// wiring has a cycle through them. Earlier readers must come first, so that no node moves twice.
  template <class ProducerOf>
  void put_before(Node<T>* producer, const Node<T>* reader, const ProducerOf& producer_of) {
    const std::uint64_t high = after(reader);
    if (after(producer) < high) return;
    std::uint64_t low = high - std::min(high, spacing);
    const auto if_late = [&](Node<T>& node, std::size_t input) -> Node<T>* {
      Node<T>* read = producer_of(node, input);
      if (after(read) >= high) return read;
      low = std::max(low, after(read));
      return nullptr;
    };
    const std::vector<Node<T>*> late = in_order_from<T>(std::array{producer}, if_late);
    const std::uint64_t step = std::min((high - low) / (late.size() + 1), widest_step);
    if (step == 0) all_new_ = spread(in_order<T>(engine_.nodes, producer_of));
    for (const Node<T>* node : late) moved_[node->id] = low += step;
  }

  /// Makes the new order the graph's. It allocates nothing.
  void commit() {
    if (all_new_.empty()) {
      for (const auto& [id, rank] : moved_) ranks_[id] = rank;
    } else {
      ranks_ = std::move(all_new_);
    }
  }

 private:
  static constexpr std::uint64_t spacing = std::uint64_t{1} << 31;
  /// Leaves room both among the nodes that move together, and behind them for those that follow.
  static constexpr std::uint64_t widest_step = std::uint64_t{1} << 16;

  static std::uint64_t rank_of_place(std::size_t place) { return (place + 1) * spacing; }

  std::vector<std::uint64_t> spread(const std::vector<Node<T>*>& order) const {
    std::vector<std::uint64_t> ranks(engine_.nodes.size());
    for (std::size_t i = 0; i < order.size(); ++i) ranks[order[i]->id] = rank_of_place(i);
    return ranks;
  }

  const Engine<T>& engine_;
  std::vector<std::uint64_t>& ranks_;
  std::unordered_map<std::uint32_t, std::uint64_t> moved_;
  std::vector<std::uint64_t> all_new_;  ///< Empty unless the room between two ranks ran out.
};

}  // namespace tickgraph::detail
