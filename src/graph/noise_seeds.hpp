#pragma once

#include <cstdint>
#include <unordered_map>
#include <unordered_set>

#include "tickgraph/core/random.hpp"

namespace tickgraph::detail {

/// The seeds of a graph's noise nodes. A new one depends only on those in use, so a clone or a
/// loaded graph goes on as its source would.
class NoiseSeeds {
 public:
  /// Takes the first seed derived from `family` that is not in use.
  Seed take(Seed family) {
    std::uint64_t& next = untried_[family];
    while (in_use_.contains(family.derive(next))) ++next;
    return *in_use_.insert(family.derive(next));
  }

  /// Takes `wanted` in place of a seed from `take`.
  void exchange(Seed& held, Seed wanted) {
    if (held == wanted) return;
    in_use_.insert(wanted);
    give_back(held);
    held = wanted;
  }

  void give_back(Seed seed) {
    if (const auto found = in_use_.find(seed); found != in_use_.end()) in_use_.erase(found);
    untried_.clear();
  }

 private:
  std::unordered_multiset<std::uint64_t> in_use_;
  std::unordered_map<std::uint64_t, std::uint64_t> untried_;  ///< By family: where to go on.
};

}  // namespace tickgraph::detail
