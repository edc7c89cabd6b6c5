#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>

#include "graph/first_free.hpp"
#include "tickgraph/core/random.hpp"

namespace tickgraph::detail {

/// The seeds of a graph's noise nodes. A new one depends only on those in use, so a clone or a
/// loaded graph goes on as its source would.
class NoiseSeeds {
 public:
  /// Takes the first seed derived from `family` that is not in use.
  Seed take(Seed family) {
    std::shared_ptr<Family> own = families_[family].lock();
    if (!own) families_[family] = own = std::make_shared<Family>(family);
    const auto in_use = [&](std::size_t number) {
      const auto found = uses_.find(family.derive(number));
      if (found != uses_.end()) found->second = {found->second.count, own, number};
      return found != uses_.end();
    };
    const std::size_t number = own->numbers.find(in_use);
    uses_[family.derive(number)] = {1, own, number};
    return family.derive(number);
  }

  /// Takes `wanted` in place of a seed from `take`.
  void exchange(Seed& held, Seed wanted) {
    if (held == wanted) return;
    ++uses_[wanted].count;
    give_back(held);
    held = wanted;
  }

  void give_back(Seed seed) {
    const auto found = uses_.find(seed);
    if (found == uses_.end() || --found->second.count != 0) return;
    if (const auto& family = found->second.family) {
      family->numbers.release(found->second.number);
      if (family.use_count() == 1) families_.erase(family->seed);
    }
    uses_.erase(found);
  }

 private:
  struct Family {
    explicit Family(Seed seed) : seed(seed) {}
    Seed seed;
    FirstFree numbers;
  };

  struct Use {
    std::size_t count = 0;
    std::shared_ptr<Family> family = {};  ///< Null until a search of its family has met it.
    std::size_t number = 0;
  };

  std::unordered_map<std::uint64_t, Use> uses_;
  std::unordered_map<std::uint64_t, std::weak_ptr<Family>> families_;
};

}  // namespace tickgraph::detail
