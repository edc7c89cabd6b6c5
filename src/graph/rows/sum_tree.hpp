#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "graph/journal.hpp"
#include "graph/rows/row_list.hpp"

namespace tickgraph::detail {

/// The partial sums of a node that adds up its input's first axes, over fixed blocks of rows. A
/// change adds up its own blocks afresh, so no error lingers, not even a NaN.
template <class T>
class SumTree {
 public:
  /// From the values that the node's input holds now.
  void build(const Node<T>& node);

  /// Follows a change to these rows of the input, and writes the output.
  void update(Node<T>& node, std::span<const Row> rows, bool is_mean, Journal<T>& journal);

 private:
  static constexpr std::size_t fan = 16;

  /// Level 0 sums blocks of rows, and each later one sums blocks of the level before.
  struct Level {
    std::size_t start;
    std::size_t count;
  };

  double* sums_at(std::size_t level, std::size_t block) {
    return &sums_[(levels_[level].start + block) * width_];
  }
  void add_up(const Slot<T>& input, std::size_t level, std::size_t block);

  std::size_t width_ = 1;  ///< Of the output, and of each entry here.
  std::size_t row_size_ = 1;
  unsigned leaf_shift_ = 0;  ///< A block of level 0 has two to this power rows.
  std::vector<Level> levels_;
  std::vector<double> sums_;
  std::vector<Row> blocks_;
};

}  // namespace tickgraph::detail
