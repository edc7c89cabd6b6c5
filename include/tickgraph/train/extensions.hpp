#pragma once

// The built-in extensions. A constructor throws if a setting is out of range.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "tickgraph/graph/graph.hpp"
#include "tickgraph/train/extension.hpp"
#include "tickgraph/train/folder.hpp"
#include "tickgraph/train/history.hpp"

namespace tickgraph::train {

struct KeepBestOptions {
  /// The model's file, if the run has a folder. Empty keeps it in memory alone.
  std::string file = Folder::best_model;
};

/// Keeps the model of the best epoch.
template <class T = float>
class KeepBest : public Extension<T> {
 public:
  explicit KeepBest(Criterion criterion, KeepBestOptions options = {});

  /// Empty until an epoch counts.
  std::optional<std::size_t> epoch() const;

  /// Gives the trainer's graph, or a clone, the weights and state of then. Throws without a best.
  void restore(const Graph<T>& graph) const;

  void on_monitor(Trainer<T>& trainer) override;
  void on_save(Trainer<T>& trainer) override;
  void state(Memory& memory) override;

 private:
  Criterion criterion_;
  KeepBestOptions options_;
  std::string model_;
  std::uint64_t epoch_ = 0;
  bool written_ = false;
};

/// Writes the model of each epoch, from 0, to `Folder::epoch_model`. The run must have a folder.
template <class T = float>
class KeepEveryEpoch : public Extension<T> {
 public:
  void on_start(Trainer<T>& trainer) override;
  void on_monitor(Trainer<T>& trainer) override;
};

struct PlateauOptions {
  Size patience = 5;    ///< Epochs without an improvement or a lowering.
  double factor = 0.1;  ///< Multiplies the learning rate then.
  double floor = 0;     ///< The rate is not lowered beyond this.
};

/// Lowers the learning rate when a channel has stopped improving.
template <class T = float>
class LowerRateOnPlateau : public Extension<T> {
 public:
  explicit LowerRateOnPlateau(Criterion criterion, const PlateauOptions& options = {});

  void on_monitor(Trainer<T>& trainer) override;
  void state(Memory& memory) override;

 private:
  Criterion criterion_;
  PlateauOptions options_;
  std::uint64_t lowered_at_ = 0;
};

struct AnnealOptions {
  double momentum = 0.9;  ///< Where it ends.
  Size from_epoch = 0;    ///< After this epoch the momentum is still the optimizer's own.
  Size to_epoch = 10;     ///< After this one it has arrived.
};

/// Moves the optimizer's momentum along a straight line.
template <class T = float>
class AnnealMomentum : public Extension<T> {
 public:
  explicit AnnealMomentum(const AnnealOptions& options = {});

  void on_start(Trainer<T>& trainer) override;
  void on_monitor(Trainer<T>& trainer) override;
  void state(Memory& memory) override;

 private:
  AnnealOptions options_;
  double initial_ = 0;
};

}  // namespace tickgraph::train
