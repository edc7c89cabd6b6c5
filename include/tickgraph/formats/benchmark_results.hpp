#pragma once

#include <filesystem>

#include "tickgraph/bench/results.hpp"
#include "tickgraph/formats/read_limits.hpp"

namespace tickgraph::bench {

/// Replaces the file atomically: with JSON if its name ends in ".json", CSV if in ".csv", a picture
/// if in ".svg", and otherwise the table. The picture is the sweep if the rows differ in size or
/// thread count, and else the roofline.
void save(const Results& results, const std::filesystem::path& path);

/// Reads results that were saved as JSON.
Results load(const std::filesystem::path& path, const ReadLimits& limits = {});

}  // namespace tickgraph::bench
