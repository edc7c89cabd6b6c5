#pragma once

#include <filesystem>

#include "tickgraph/bench/results.hpp"
#include "tickgraph/formats/read_limits.hpp"

namespace tickgraph::bench {

/// Replaces the file atomically: with JSON if its name ends in ".json", CSV if in ".csv", and
/// otherwise the table.
void save(const Results& results, const std::filesystem::path& path);

/// Reads results that were saved as JSON.
Results load(const std::filesystem::path& path, const ReadLimits& limits = {});

}  // namespace tickgraph::bench
