#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "core/row_use.hpp"
#include "graph/journal.hpp"
#include "graph/rows/row_list.hpp"

namespace tickgraph::detail {

/// A second call of a node's module, which takes a few rows as a batch of their own.
template <class T>
class RowCall {
 public:
  /// The most rows of one call. Memory is found for so many at the start.
  static constexpr std::size_t most_rows = 64;

  /// Throws if the module does not take `limit` of the rows alone.
  void prepare(Node<T>& node, const RowUse& use, std::size_t limit, Needs<T>& needs);

  /// Starts to fetch the rows that the call will use. In a large array they all miss the cache, and
  /// so can wait together.
  void expect(std::span<const Row> rows) const;

  /// Gives the call these rows of the inputs, and room for the outputs.
  Call<T>& gather(Node<T>& node, std::span<const Row> rows, Needs<T>& needs, Journal<T>& journal);

  /// After the call has run: moves its results to their rows.
  void scatter(Node<T>& node, std::span<const Row> rows);

  bool saves() const { return saves_; }
  std::byte* scratch() const { return scratch_.data(); }

 private:
  /// An array of the node's of which the call has some rows.
  struct Piece {
    const Slot<T>* whole;
    Slot<T>* part;
    std::size_t row_size;
    std::size_t offset;
  };

  void resize(Node<T>& node, std::size_t count, Needs<T>& needs);

  Call<T> call_;
  std::vector<Slot<T>> slots_;  ///< Of the inputs, then of the outputs.
  std::vector<Slot<T>*> inputs_;
  std::vector<Piece> read_;
  std::vector<Piece> written_;
  Buffer values_;
  Buffer saved_;
  Buffer scratch_;
  std::size_t count_ = 0;  ///< The rows that it is set up for.
  bool needs_setup_ = true;
  bool saves_ = false;
  bool in_place_ = false;  ///< The rows follow one another, so nothing was copied.
};

}  // namespace tickgraph::detail
