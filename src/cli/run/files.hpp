#pragma once

#include <filesystem>

/// What the program adds to the files that `train::Folder` lists.
namespace tickgraph::cli::run_files {

inline constexpr auto original = "experiment.yaml";
inline constexpr auto resolved = "resolved.yaml";
inline constexpr auto log = "log.txt";
inline constexpr auto report = "report.html";

/// Whether a run keeps one of its own files there, or will, by that path or through links.
bool includes(const std::filesystem::path& path);

}  // namespace tickgraph::cli::run_files
