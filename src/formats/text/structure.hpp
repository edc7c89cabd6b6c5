#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "formats/text/sample.hpp"

namespace tickgraph::formats::text {

/// Where a file's table starts, and what its columns are.
struct Structure {
  /// The last line of the header or of the titles, or 0 if there is neither.
  std::size_t top_line = 0;
  /// Whether lines that are empty may still belong to titles above the first row.
  bool ends_in_title = false;
  /// For each column, whether it holds words rather than numbers.
  std::vector<bool> holds_words;
  /// Empty without a header.
  std::vector<std::string> names;

  std::size_t width() const { return holds_words.size(); }

  /// Whether a row has numbers, and just where the table has them.
  bool takes_for_data(const SampleRow& row) const;
};

/// Tells titles, the header and the data apart. A row that may be data is never dropped: it is
/// left to the reader, whose error will name it.
Structure find_structure(const Sample& sample, const ReadOptions& options);

}  // namespace tickgraph::formats::text
