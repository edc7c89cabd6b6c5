#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "formats/text/sample.hpp"

namespace tickgraph::formats::text {

/// Where a file's table starts, and what its columns are.
struct Structure {
  std::size_t first_data_line = 0;
  /// For each column, whether it holds words rather than numbers.
  std::vector<bool> holds_words;
  /// Empty without a header.
  std::vector<std::string> names;

  std::size_t width() const { return holds_words.size(); }
};

/// Tells titles, the header and the data apart. A row that may be data is never dropped: it is
/// left to the reader, whose error will name it.
Structure find_structure(const Sample& sample, const ReadOptions& options);

}  // namespace tickgraph::formats::text
