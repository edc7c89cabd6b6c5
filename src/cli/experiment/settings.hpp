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

/// The checksums that a run's `data` has of its files, or null.
const yaml::Value* checksums_in(const yaml::Value& data);

/// Throws unless these settings would come back from a run's file, within an experiment's limits.
void check_storable(const yaml::Value& settings);

/// Throws unless a run with the `earlier` settings may go on with these: they may differ in when
/// to stop, in how often to save, and in the folders of their files. The values that the files give
/// must be the same.
void check_resumable(yaml::Value settings, yaml::Value earlier);

}  // namespace tickgraph::cli
