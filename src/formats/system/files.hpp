#pragma once

// What differs between systems. posix.cpp and windows.cpp each define the first three.

#include <filesystem>
#include <functional>

#include "formats/descriptor.hpp"

namespace tickgraph::formats {

/// These give bytes as they are, and a descriptor that no child inherits. If they fail, it is not
/// open, and `errno` says why.
Descriptor open_to_read(const std::filesystem::path& path);
Descriptor open_to_write(const std::filesystem::path& path);

/// Creates `temporary` beside `path`, has `write` fill it, syncs it and renames it to `path`, whose
/// permissions it takes. If that throws, `path` is as it was and `temporary` is gone.
void replace_through(const std::filesystem::path& temporary, const std::filesystem::path& path,
                     const std::function<void(const Descriptor&)>& write);

/// For posix.cpp. Returns false if `file` could not be given the access control list of `from`, or
/// the lack of one.
bool copy_attributes(const Descriptor& file, const std::filesystem::path& from);

}  // namespace tickgraph::formats
