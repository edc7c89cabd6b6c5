#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tickgraph/train/history.hpp"

namespace tickgraph::cli {

/// A run by its best epoch.
struct RunSummary {
  RunSummary(std::string run, const train::History& history, const train::Criterion& criterion);

  std::string run;
  std::string status;
  std::size_t epochs;
  std::string by;
  std::optional<std::size_t> best_epoch;
  std::vector<std::pair<std::string, double>> channels;  ///< At the best epoch.

  std::string to_json() const;
};

}  // namespace tickgraph::cli
