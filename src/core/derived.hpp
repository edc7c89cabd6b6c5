#pragma once

#include <algorithm>
#include <forward_list>
#include <vector>

#include "core/weight_state.hpp"

namespace tickgraph::detail {

/// Memory for something that is computed from weights. Any change to one of them, by any route,
/// clears `fresh`. Whoever reads the memory makes it anew first, and then sets the flag.
template <class T>
class DerivedFrom final : public DerivedMemory {
 public:
  void follow(const Weight<T>& weight) { followers_.emplace_front(weight, fresh); }
  void follow(const std::vector<NamedWeight<T>>& weights) {
    for (const NamedWeight<T>& own : weights) follow(own.weight);
  }

  /// Changes nothing if it throws, or if there is room already.
  void reserve(std::size_t bytes) {
    if (bytes <= buffer_.capacity_bytes()) return;
    memory = buffer_.reserve_bytes(bytes);
    fresh = false;
  }

  /// Whether one of the weights is open for writing in place.
  bool is_being_edited() const {
    return std::ranges::any_of(followers_, [](const Follower& follower) {
      return state_of(follower.weight()).open_edits != 0;
    });
  }

 private:
  class Follower final : public Watcher<T> {
   public:
    Follower(const Weight<T>& weight, bool& fresh) : Watcher<T>(weight), fresh_(fresh) {}

   private:
    void notify(WeightEvent /*event*/) override { fresh_ = false; }

    bool& fresh_;
  };

  Buffer buffer_;
  std::forward_list<Follower> followers_;
};

}  // namespace tickgraph::detail
