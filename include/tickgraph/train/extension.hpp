#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tickgraph/core/random.hpp"

namespace tickgraph::train {

template <class T = float>
class Trainer;

/// Carries variables into a checkpoint, or back out of one: `keep` reads or writes its argument.
/// Those of one name are told apart by their order.
class Memory {
 public:
  virtual ~Memory() = default;

  virtual bool restoring() const = 0;

  virtual void keep(std::string_view name, std::string& bytes) = 0;
  virtual void keep(std::string_view name, std::vector<float>& values) = 0;
  virtual void keep(std::string_view name, std::vector<double>& values) = 0;
  virtual void keep(std::string_view name, std::vector<std::uint64_t>& values) = 0;
  void keep(std::string_view name, double& value);
  void keep(std::string_view name, std::uint64_t& value);
  void keep(std::string_view name, Random& random);
};

/// Takes part in a run. Extensions are called in the order in which they were added, on every rank.
template <class T = float>
class Extension {
 public:
  virtual ~Extension() = default;

  /// Once, before any work, and after a checkpoint has been restored.
  virtual void on_start(Trainer<T>& /*trainer*/) {}

  /// When the history has a new row.
  virtual void on_monitor(Trainer<T>& /*trainer*/) {}

  /// Before each checkpoint is written.
  virtual void on_save(Trainer<T>& /*trainer*/) {}

  /// When the run has ended well: after the last model is written, and before the folder is marked
  /// as complete. Resuming a complete run calls it again.
  virtual void on_finish(Trainer<T>& /*trainer*/) {}

  /// Passes to `memory.keep` each variable that a resumed run needs. Rank 0's count for all.
  virtual void state(Memory& /*memory*/) {}
};

/// The batch that is in the graph.
struct Batch {
  std::size_t epoch = 0;              ///< From 1.
  std::size_t index = 0;              ///< From 0 in each epoch.
  std::span<const std::size_t> rows;  ///< This rank's. With several ranks there may be none.
  Seed seed;                          ///< For its own randomness, which then resumes exactly.
};

/// Takes the place of `trainer.compute_gradient()` and the optimizer's step.
template <class T = float>
class Algorithm : public Extension<T> {
 public:
  /// Learns from the batch, and returns its loss. It may call `trainer.stop`.
  virtual double learn(Trainer<T>& trainer, const Batch& batch) = 0;
};

}  // namespace tickgraph::train
