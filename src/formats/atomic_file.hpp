#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace tickgraph::formats {

/// Makes `parts`, one after another, the content of the file at `path`, durably and all at once.
///
/// The bytes go to a temporary file beside it, which is synced and renamed. So a reader, a kill
/// or a full disk finds the old file or the new one, whole. An existing file keeps its
/// permissions, and a symbolic link stays a link. Errors name `path`.
void replace_file(const std::filesystem::path& path, const std::vector<std::string_view>& parts);

}  // namespace tickgraph::formats
