#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "formats/archive.hpp"
#include "formats/layout.hpp"

namespace tickgraph::formats {

struct SafetensorsHeader {
  std::vector<std::string> names;
  std::vector<Layout> layouts;
  /// Empty, or why that array's type cannot be read. Its layout is then that of its bytes.
  std::vector<std::string> refusals;
  /// The arrays' indices in the order in which their bytes follow, without gaps.
  std::vector<std::size_t> stored_order;
  Metadata metadata;
};

/// Reads and checks the header, and leaves `source` at the first array.
SafetensorsHeader read_safetensors_header(Source& source, const ReadLimits& limits);

/// What stands before the arrays' bytes in a file.
std::string safetensors_header(const Archive& archive);

/// The order in which those bytes follow: wide types first, which aligns every array.
std::vector<std::size_t> safetensors_order(const Archive& archive);

}  // namespace tickgraph::formats
