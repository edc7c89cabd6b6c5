#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "formats/text/comments.hpp"
#include "formats/text/lines.hpp"
#include "formats/text/numbers.hpp"
#include "tickgraph/formats/read_options.hpp"

namespace tickgraph::formats::text {

struct SampleRow {
  std::size_t line = 0;
  std::string comment;  ///< The last one above it.
  std::vector<std::string> fields;
  std::vector<Kind> kinds;
  std::size_t last_line = 0;
  char first_character = 0;

  std::size_t count(Kind kind) const;
  /// How many fields are not empty.
  std::size_t filled() const;
  /// The number of fields without the empty ones at the end.
  std::size_t extent() const;
  /// Whether it has `width` fields, not counting further empty ones.
  bool fits(std::size_t width) const { return fields.size() >= width && extent() <= width; }
};

/// The first rows of a file, from which its structure is worked out.
struct Sample {
  char delimiter = ',';
  Hashes hashes = Hashes::comments;
  std::vector<SampleRow> rows;
};

/// One line as a row, which has no fields if it cannot be split.
SampleRow split_line(std::string_view line, char delimiter, const ReadLimits& limits);

/// Splits the next rows with the delimiter that suits them best. They stay to be read.
Sample take_sample(Lines& lines, const ReadOptions& options);

}  // namespace tickgraph::formats::text
