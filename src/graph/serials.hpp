#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "graph/node.hpp"

namespace tickgraph::detail {

/// A node's serial number is its id at creation, had no gap ever been closed. A Var holds that, so
/// it can tell that its node is gone although the node's place has long been reused.
template <class T>
class Serials {
 public:
  std::size_t of(std::size_t id) const { return id < moved_.size() ? moved_[id] : id + closed_; }

  /// Null if the node has been removed.
  Node<T>* find(const Nodes<T>& nodes, std::uint32_t serial) const {
    return serial >= first_unmoved_ ? nodes[serial - closed_].get() : find_moved(nodes, serial);
  }

  /// Erases the nulls among the nodes, and gives the others their new ids.
  void close_gaps(Nodes<T>& nodes) {
    std::vector<std::uint32_t> serials;
    for (const auto& node : nodes) {
      if (node) serials.push_back(static_cast<std::uint32_t>(of(node->id)));
    }
    moved_ = std::move(serials);
    closed_ += std::erase(nodes, nullptr);
    first_unmoved_ = nodes.size() + closed_;
    for (std::uint32_t id = 0; id < nodes.size(); ++id) nodes[id]->id = id;
  }

 private:
  [[gnu::noinline]] Node<T>* find_moved(const Nodes<T>& nodes, std::uint32_t serial) const {
    const auto found = std::ranges::lower_bound(moved_, serial);
    return found != moved_.end() && *found == serial ? nodes[found - moved_.begin()].get()
                                                     : nullptr;
  }

  std::vector<std::uint32_t> moved_;  ///< By id, of the nodes that were there at the last closing.
  std::size_t closed_ = 0;
  std::size_t first_unmoved_ = 0;
};

}  // namespace tickgraph::detail
