#pragma once

/// What the program adds to the files that `train::Folder` lists.
namespace tickgraph::cli::run_files {

inline constexpr auto original = "experiment.yaml";
inline constexpr auto resolved = "resolved.yaml";
inline constexpr auto log = "log.txt";
inline constexpr auto report = "report.html";

}  // namespace tickgraph::cli::run_files
