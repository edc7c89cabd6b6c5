#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "cli/yaml/value.hpp"

namespace tickgraph::cli::yaml {

/// The bytes of a file. Throws beyond `most_bytes`.
std::string read_bytes(const std::filesystem::path& path);

/// One document, in UTF-8, UTF-16 or Latin-1. Aliases and `<<` are written out, and a key that a
/// map has twice is a Mistake. `name` starts each value's place.
Value parse(std::string_view bytes, const std::string& name);

inline Value read(const std::filesystem::path& path) {
  return parse(read_bytes(path), path.string());
}

/// Text that `parse` reads as this value again.
std::string to_text(const Value& value);

}  // namespace tickgraph::cli::yaml
