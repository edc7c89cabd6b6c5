#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tickgraph/formats/read_limits.hpp"

namespace tickgraph::formats::text {

/// Which of a file's lines that start with '#' are rows.
enum class Hashes : std::uint8_t {
  comments,  ///< None.
  by_shape,  ///< Those that `hashed_line` takes for rows.
  by_start,  ///< Those with a letter or a digit next. For a table that has no other rows.
  rows,      ///< All.
};

/// Whether a line that starts with '#' is a row, whatever its other fields are.
bool is_always_row(std::string_view line, Hashes hashes);

enum class HashedLine : std::uint8_t {
  comment,
  doubtful,  ///< A comment that has the fields of a row, and starts with no number.
  row,
};

/// What a line that starts with '#' is, in a table with words in these columns.
HashedLine hashed_line(std::string_view line, char delimiter, const std::vector<bool>& holds_words,
                       const ReadLimits& limits);

}  // namespace tickgraph::formats::text
