#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace tickgraph {

/// Joins the processes, or ranks, that share one job. "tickgraph/mpi/world.hpp" has one on MPI.
///
/// `sum` and `broadcast` are collective: every rank makes the same calls in the same order, and
/// waits for the others. Once a rank has failed, they throw an Error that names it, on every rank.
class Communicator {
 public:
  Communicator() = default;
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  virtual ~Communicator() = default;

  /// This process, from 0 to `size()` - 1.
  virtual std::size_t rank() const = 0;
  virtual std::size_t size() const = 0;

  /// Replaces each value by its sum over the ranks. All get the same bits, in every run.
  virtual void sum(std::span<float> values) = 0;
  virtual void sum(std::span<double> values) = 0;

  /// Gives every rank the bytes of rank 0.
  virtual void broadcast(std::string& bytes) = 0;

  /// Says that this rank cannot go on, so that no other waits for it. It may wait until they have
  /// heard. After any rank's failure it does nothing.
  virtual void fail(std::string_view reason) noexcept = 0;
};

}  // namespace tickgraph
