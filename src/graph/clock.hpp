#pragma once

#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <unordered_map>
#include <vector>

#include "graph/delay.hpp"
#include "graph/evaluator.hpp"
#include "tickgraph/graph/graph.hpp"

namespace tickgraph::detail {

/// A graph's delays, which change together or not at all.
template <class T>
class Clock {
 public:
  Clock(Evaluator<T>& evaluator, const Names<T>& names) : evaluator_(evaluator), names_(names) {}

  void add(Node<T>& node, const ArrayRef<T>& initial, std::size_t steps, bool window);

  /// Drops the node's delay if it is one, and leaves unfed any delay that it feeds.
  void forget(Node<T>& node);

  /// Pointers to them, in the order of their creation.
  auto delays() const {
    return std::views::filter(delays_, [](const auto& delay) { return delay != nullptr; });
  }
  Delay<T>& delay(const Node<T>& node) const { return *delays_[entries_.at(&node).place]; }

  /// The delays that any output of the node feeds.
  auto fed_by(const Node<T>& node) const {
    const auto [first, last] = by_source_.equal_range(&node);
    return std::views::values(std::ranges::subrange(first, last));
  }

  /// Gives a delay its source, or with a null node none. It checks and allocates nothing.
  void feed(const Node<T>& node, Output<T> source);

  /// Throws unless `node` is a delay that `source` can feed.
  void check_feed(Node<T>& node, Output<T> source) const;

  /// Replaces the present value, by one of a shape that fits. With a new batch size, the values on
  /// their way become the initial one.
  void set(Node<T>& node, View<const T> values);

  void tick();
  void reset(std::optional<std::size_t> batch);
  State<T> state() const;
  void restore(const State<T>& state);

 private:
  using BySource = std::multimap<const Node<T>*, Delay<T>*>;

  struct Entry {
    std::size_t place;  ///< In `delays_`.
    typename BySource::iterator feeding;
  };

  std::string place(const Delay<T>& delay) const { return names_.place({&delay.node()}); }
  void invalidate();
  void record(Delay<T>& delay, const Shape& shape);
  [[gnu::noinline]] void record_tick();
  [[gnu::noinline]] void update_sources();
  void close_gaps();

  Evaluator<T>& evaluator_;
  const Names<T>& names_;
  std::vector<std::unique_ptr<Delay<T>>> delays_;  ///< A removed one leaves a null for a while.
  std::unordered_map<const Node<T>*, Entry> entries_;
  bool has_windows_ = false;
  BySource by_source_;  ///< Has every delay, the unfed ones under null.
};

}  // namespace tickgraph::detail
