#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "tickgraph/optim/communicator.hpp"

namespace tickgraph::cli {

/// What it takes to resume a run that holds no checksums of its data. The data may have changed, so
/// it must go on standardizing as its weights were trained to.
struct OlderRun {
  /// The means and then the deviations, as its models hold them. Empty if they hold none.
  std::vector<float> input_moments;
  std::vector<float> target_moments;
};

/// Nothing unless the folder holds such a run. Every rank gets what the first one reads.
std::optional<OlderRun> older_run_in(const std::filesystem::path& folder, Communicator* ranks);

}  // namespace tickgraph::cli
