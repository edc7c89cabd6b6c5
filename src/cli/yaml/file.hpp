#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "cli/yaml/value.hpp"

namespace tickgraph::cli::yaml {

/// The bytes of a file. Throws beyond `most_bytes`, but for a run's resolved settings, which always
/// open.
std::string read_bytes(const std::filesystem::path& path);

/// One document, in UTF-8, UTF-16 or Latin-1. Aliases and `<<` are written out, and a key that a
/// map has twice is a Mistake. `name` starts each value's place.
Value parse(std::string_view bytes, const std::string& name);

/// Text that `parse` reads as this value again, but for the few texts that YAML cannot hold.
std::string to_text(const Value& value);

/// Throws, naming the text, unless what was read again is what was written.
void check_read_back(const Value& written, const Value& read);

}  // namespace tickgraph::cli::yaml
