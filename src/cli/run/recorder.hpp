#pragma once

#include <optional>
#include <string>

#include "cli/experiment/experiment.hpp"
#include "cli/run/log.hpp"
#include "cli/run/report.hpp"
#include "tickgraph/train/extensions.hpp"

namespace tickgraph::cli {

/// Writes a run's settings, log and report, on the rank that writes. What it refers to must outlive
/// it.
class Recorder : public train::Extension<> {
 public:
  /// `original` is the experiment's file as it was read.
  Recorder(const Experiment& experiment, std::string title, std::string original,
           const train::KeepBest<>& best, Log& log);

  void on_start(train::Trainer<>& trainer) override;
  void on_monitor(train::Trainer<>& trainer) override;

  /// Also for a run that was interrupted or has diverged.
  void on_finish(train::Trainer<>& trainer) override;

 private:
  std::optional<Confusion> confusion(const train::Trainer<>& trainer) const;

  const Experiment& experiment_;
  const train::KeepBest<>& best_;
  Log& log_;
  std::string original_;
  Report report_;
  train::Times logged_;
};

std::string to_string(train::Status status);

/// Such as "finished: 10 epochs are done".
std::string describe(const train::Outcome& outcome);

}  // namespace tickgraph::cli
