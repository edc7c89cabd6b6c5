#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>
#include <vector>

namespace tickgraph::formats {

/// Makes `parts`, one after another, the content of the file at `path`, durably and all at once.
///
/// The bytes go to a temporary file beside it, which is synced and renamed. So a reader, a kill
/// or a full disk finds the old file or the new one, whole. An existing file keeps its
/// permissions, access control list and other attributes, and a symbolic link stays a link. Errors
/// name `path`.
void replace_file(const std::filesystem::path& path, const std::vector<std::string_view>& parts);

/// Adds `bytes` to a file of `size` bytes, in one write that is not synced. Returns false, with the
/// file as it was, if it is absent or of another size, or if the write fails.
bool extend_file(const std::filesystem::path& path, std::size_t size, std::string_view bytes);

}  // namespace tickgraph::formats
