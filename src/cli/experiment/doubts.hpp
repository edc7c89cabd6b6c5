#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "cli/experiment/remedies.hpp"
#include "formats/selection.hpp"

namespace tickgraph::cli {

using Warn = std::function<void(const std::string&)>;

/// Speaks of the lines of a text file that may not be what they were taken for. `values` are its
/// rows as they were read. Throws if the last is plainly a total of the others.
void voice_doubts(const std::filesystem::path& file, const formats::Findings& findings,
                  std::span<const float> values, const Occasion& occasion, const Warn& warn);

/// Warns if the first row of a text file without a header has numbers that may be names.
void doubt_lack_of_header(const std::filesystem::path& file, const formats::Findings& findings,
                          std::span<const float> values, Purpose purpose, const Warn& warn);

}  // namespace tickgraph::cli
