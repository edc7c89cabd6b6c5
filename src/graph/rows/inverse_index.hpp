#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

#include "graph/node.hpp"
#include "graph/rows/row_list.hpp"
#include "tickgraph/core/view.hpp"

namespace tickgraph::detail {

/// For each row of what a Take picks from, the rows of its indices that name it.
template <class T>
class InverseIndex {
 public:
  /// The Take has accepted the indices. Nothing is built if they are those of the last time.
  void follow(View<const T> indices, std::size_t source_rows) {
    const std::size_t width = indices.size() / indices.shape()[0];
    if (width == width_ && starts_.size() == source_rows + 2 &&
        std::ranges::equal(indices, indices_))
      return;
    width_ = any;
    indices_.assign(indices.begin(), indices.end());
    readers_.resize(indices.size());
    starts_.assign(source_rows + 2, 0);
    const auto row_of = [&](double index) {
      return static_cast<std::size_t>(index < 0 ? index + static_cast<double>(source_rows) : index);
    };
    for (const T index : indices) ++starts_[row_of(index) + 2];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (std::size_t i = 0; i < indices.size(); ++i)
      readers_[starts_[row_of(indices[i]) + 1]++] = static_cast<Row>(i / width);
    width_ = width;
    usual_readers_ = indices.size() / source_rows;
  }

  std::span<const Row> readers_of(Row row) const {
    // Where all rows have as many readers, as on a lattice, this saves waiting for `starts_`.
    prefetch(readers_.data() + row * usual_readers_);
    return {readers_.data() + starts_[row], readers_.data() + starts_[row + 1]};
  }

 private:
  std::vector<T> indices_;
  std::size_t width_ = any;
  std::size_t usual_readers_ = 0;
  std::vector<Row> starts_;
  std::vector<Row> readers_;
};

}  // namespace tickgraph::detail
