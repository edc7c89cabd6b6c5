#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "graph/node.hpp"

namespace tickgraph::detail {

/// What a trial has changed: each node's state when the trial first touched it, and the old bytes
/// of all that it has overwritten. The graph's structure and shapes stay still while it is open.
template <class T>
class Journal {
 public:
  struct Memo {
    std::uint64_t draws = 0;
    RowFlags rows = {};
    bool touched = false;
    bool valid = false;
    bool complete = false;  ///< All of its old values are recorded, or it had none.
    bool lost = false;      ///< Its old values are no good, as after a write to its weights.
  };

  bool is_open() const { return open_; }

  /// Makes room for every node, so that touching one never allocates.
  void open(std::size_t node_count) {
    if (memos_.size() < node_count) {
      touched_.reserve(2 * node_count);
      memos_.resize(2 * node_count);
    }
    open_ = true;
  }

  /// Comes before any change to a node's validity. Returns whether this is the first.
  bool touch(Node<T>& node) {
    Memo& memo = memos_[node.id];
    if (memo.touched) return false;
    memo = {node.call.draws, node.rows, true, node.valid, node.is_wholly_stale()};
    touched_.push_back(&node);
    return true;
  }

  Memo& memo(const Node<T>& node) { return memos_[node.id]; }
  std::span<Node<T>* const> touched() const { return touched_; }

  /// Comes before `count` items of a node's are overwritten. It may allocate.
  template <class Item>
  void record(const Node<T>& node, Item* items, std::size_t count = 1) {
    if (!open_ || count == 0 || memos_[node.id].complete) return;
    // NOLINTNEXTLINE(bugprone-sizeof-expression): an item may be a pointer.
    const Entry entry{items, count * sizeof(Item), node.id};
    if (used_ + entry.bytes + sizeof(Entry) > bytes_.size()) grow(entry.bytes + sizeof(Entry));
    std::memcpy(&bytes_[used_], entry.place, entry.bytes);
    std::memcpy(&bytes_[used_ + entry.bytes], &entry, sizeof(Entry));
    used_ += entry.bytes + sizeof(Entry);
  }

  /// The same for a touched node's outputs, and what it saves.
  void record_all(Node<T>& node);

  /// Puts the old bytes back, but for those of lost nodes.
  void restore_bytes();

  void close();

 private:
  /// Follows its old bytes, so that the log can be read backward.
  struct Entry {
    void* place;
    std::size_t bytes;
    std::size_t id;
  };

  void grow(std::size_t more);

  std::vector<Memo> memos_;  ///< By id.
  std::vector<Node<T>*> touched_;
  std::vector<std::byte> bytes_;
  std::size_t used_ = 0;
  bool open_ = false;
};

}  // namespace tickgraph::detail
