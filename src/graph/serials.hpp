#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "tickgraph/core/shape.hpp"

namespace tickgraph::detail {

/// A node's serial number is its id at creation, had no gap ever been closed. A Var holds that, so
/// it can tell that its node is gone although the node's place has long been reused.
class Serials {
 public:
  std::size_t of(std::size_t id) const { return id < moved_.size() ? moved_[id] : id + closed_; }

  /// `any` if the node's gap has been closed.
  std::size_t id_of(std::uint32_t serial) const {
    if (serial >= moved_.size() + closed_) return serial - closed_;
    const auto found = std::ranges::lower_bound(moved_, serial);
    return found != moved_.end() && *found == serial ? found - moved_.begin() : any;
  }

  /// Erases the nulls among the nodes, and gives the others their new ids.
  template <class Nodes>
  void close_gaps(Nodes& nodes) {
    std::vector<std::uint32_t> serials;
    for (const auto& node : nodes) {
      if (node) serials.push_back(static_cast<std::uint32_t>(of(node->id)));
    }
    moved_ = std::move(serials);
    closed_ += std::erase(nodes, nullptr);
    for (std::uint32_t id = 0; id < nodes.size(); ++id) nodes[id]->id = id;
  }

 private:
  std::vector<std::uint32_t> moved_;  ///< By id, of the nodes that were there at the last closing.
  std::size_t closed_ = 0;
};

}  // namespace tickgraph::detail
