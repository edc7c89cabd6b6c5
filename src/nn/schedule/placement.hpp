#pragma once

#include <cstddef>
#include <vector>

namespace tickgraph::detail {

/// Gives regions of memory their offsets in one block, so that those in use at once are apart.
/// Placing the same regions again gives the same offsets, and allocates nothing.
class Placement {
 public:
  /// Starts afresh.
  void clear() { regions_.clear(); }

  /// Adds a region that is in use from turn `first` to turn `last`, and gives its number. No
  /// earlier one starts later.
  std::size_t add(std::size_t bytes, std::size_t first, std::size_t last);

  /// Keeps a region in use until a later turn.
  void prolong(std::size_t region, std::size_t last) { regions_[region].last = last; }

  /// Places every region on a cache line, and gives the size of the block.
  std::size_t place();

  std::size_t offset(std::size_t region) const { return regions_[region].offset; }

 private:
  struct Region {
    std::size_t bytes;
    std::size_t first;
    std::size_t last;
    std::size_t offset = 0;
  };
  struct Gap {
    std::size_t begin;
    std::size_t end;
  };

  std::size_t take(std::size_t bytes);
  void give_back(Gap gap);

  std::vector<Region> regions_;
  std::vector<const Region*> in_use_;  ///< A heap, with the first to end on top.
  std::vector<Gap> gaps_;              ///< In order, and never touching.
  std::size_t size_ = 0;
};

}  // namespace tickgraph::detail
