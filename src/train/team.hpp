#pragma once

#include <memory>
#include <span>
#include <vector>

#include "train/stopwatch.hpp"

namespace tickgraph::detail {

/// The ranks of a run, with their time on the stopwatch. Without a communicator it is one rank, and
/// its calls do nothing.
class Team final : public Communicator {
 public:
  Team(std::shared_ptr<Communicator> ranks, Stopwatch& watch);

  std::size_t rank() const override { return ranks_ ? ranks_->rank() : 0; }
  std::size_t size() const override { return ranks_ ? ranks_->size() : 1; }
  void sum(std::span<float> values) override;
  void sum(std::span<double> values) override;
  void broadcast(std::string& bytes) override;
  void fail(std::string_view reason) noexcept override;

  /// Whether it is true on any rank.
  bool any(bool flag);

  /// Gives every rank the values of rank 0.
  void follow_first(std::span<double> values);

 private:
  template <class Call>
  void timed(const Call& call);

  std::shared_ptr<Communicator> ranks_;
  Stopwatch& watch_;
};

/// Keeps the copies of a model on all ranks alike.
template <class T>
class Replica {
 public:
  /// The weights must be the same on every rank by now.
  Replica(const Graph<T>& graph, const Flat<T>& flat);

  /// Makes the gradient, the loss and the move of the running statistics their means over the
  /// ranks, each weighted by its share of the batch.
  double average(Team& team, double share, double loss);

 private:
  Flat<T> flat_;
  std::vector<Weight<T>> statistics_;
  std::vector<T> agreed_;     ///< The statistics after the last average.
  std::vector<double> sums_;  ///< How far each has moved since, and the loss.
};

}  // namespace tickgraph::detail
