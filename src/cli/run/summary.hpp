#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "cli/text.hpp"
#include "tickgraph/train/history.hpp"

namespace tickgraph::cli {

/// A run by its best epoch.
struct RunSummary {
  explicit RunSummary(std::string run) : run(std::move(run)) {}
  RunSummary(std::string run, const train::History& history, const train::Criterion& criterion);

  std::string run;
  std::string status = "unfinished";
  std::size_t epochs = 0;
  std::string by;
  std::optional<std::size_t> best_epoch;
  std::vector<std::pair<std::string, double>> channels;  ///< At the best epoch.

  Json to_json() const;
};

}  // namespace tickgraph::cli
