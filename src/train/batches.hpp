#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tickgraph/train/monitor.hpp"

namespace tickgraph::detail {

/// The rows of a data set, cut into batches.
class Batches {
 public:
  /// Both counts are at least 1.
  Batches(std::size_t rows, std::size_t batch_size, train::Order order);

  std::size_t size() const { return (rows_.size() + batch_size_ - 1) / batch_size_; }
  std::span<const std::size_t> operator[](std::size_t index) const;

  /// If the order is `shuffled`, draws one that depends on the seed alone.
  void shuffle(Seed seed);

  /// If the order is `streams`, makes the graph's delays ready for this batch.
  template <class T>
  void prepare_delays(const Graph<T>& graph, std::size_t index) const;

 private:
  std::vector<std::size_t> rows_;
  std::size_t batch_size_;
  train::Order order_;
};

/// One of `parts` consecutive parts. The first ones take what does not divide evenly.
std::span<const std::size_t> part_of(std::span<const std::size_t> rows, std::size_t part,
                                     std::size_t parts);

/// Throws unless a pass can go this way.
void check_batching(std::string_view place, Size batch_size, train::Order order,
                    const Communicator* communicator);

}  // namespace tickgraph::detail
