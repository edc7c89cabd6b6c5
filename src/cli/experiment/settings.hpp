#pragma once

#include <filesystem>
#include <string_view>

#include "cli/yaml/value.hpp"

namespace tickgraph::cli {

/// An experiment's file with its parameters substituted, and its paths made absolute.
yaml::Value read_settings(std::string_view bytes, const std::filesystem::path& file,
                          const Words& assignments);

/// The settings that a run was resolved to. Throws if the folder holds no run.
yaml::Value settings_of_run(const std::filesystem::path& folder);

/// Throws unless a run with the `earlier` settings may go on with these: they may differ in when
/// to stop, in how often to save, and in the folders of their files.
void check_resumable(yaml::Value settings, yaml::Value earlier);

}  // namespace tickgraph::cli
