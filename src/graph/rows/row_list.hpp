#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tickgraph::detail {

using Row = std::uint32_t;

/// The stale rows of a node, each once, in the order in which they went stale. Only `prepare`
/// allocates.
class RowList {
 public:
  /// Empties it, for an array of `count` rows, of which it will list at most `limit`.
  void prepare(std::size_t count, std::size_t limit) {
    clear();
    listed_.resize(count / 64 + 1);
    rows_.reserve(limit);
    remembered_.reserve(limit);
    limit_ = limit;
  }

  std::span<const Row> rows() const { return rows_; }

  /// Whether every row is stale. The list then means nothing.
  bool is_all() const { return all_; }
  void add_all() { all_ = true; }

  void add(Row row) {
    std::uint64_t& word = listed_[row / 64];
    const std::uint64_t bit = std::uint64_t{1} << (row % 64);
    if ((word & bit) != 0) return;
    if (rows_.size() == limit_) return add_all();
    word |= bit;
    rows_.push_back(row);
  }

  void clear() {
    for (const Row row : rows_) listed_[row / 64] = 0;
    rows_.clear();
    all_ = false;
  }

  /// For a trial.
  void remember() {
    remembered_.assign(rows_.begin(), rows_.end());
    remembered_all_ = all_;
  }
  void restore() {
    clear();
    for (const Row row : remembered_) add(row);
    all_ = remembered_all_;
  }

 private:
  std::vector<Row> rows_;
  std::vector<std::uint64_t> listed_;  ///< A bit for each row.
  std::vector<Row> remembered_;
  std::size_t limit_ = 0;
  bool all_ = false;
  bool remembered_all_ = false;
};

}  // namespace tickgraph::detail
