#pragma once

// How a caller reads a table whose columns it can choose only when it has seen the header. The file
// is still read once, so it may be a pipe.

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/columns.hpp"
#include "tickgraph/formats/read_error.hpp"

namespace tickgraph::formats {

/// How one column of text is read. By default the file decides between numbers and labels.
struct ColumnRule {
  std::size_t position = 0;
  std::optional<std::vector<std::string>> labels = {};  ///< As `Labels::words`.
  bool numbers = false;                                 ///< A word is then an error.
  bool finite = false;                                  ///< An infinity is then an error.
};

/// Gives the columns to read, in order. One that comes twice has the last of its rules that gives
/// labels.
using Select = std::function<std::vector<ColumnRule>(const Heading&)>;

/// A line of text.
struct RowPlace {
  std::size_t line = 0;
  std::size_t rows_above = 0;  ///< Of those that were read.
  bool is_below_all = false;
};

/// What the reader saw in a text file, beside the values. Empty for the binary formats.
struct Findings {
  std::vector<ColumnInfo> columns = {};
  /// For each column in which the option `missing` stood in, the first such field.
  std::vector<ReadFault> filled = {};
  /// Rows without any value, which were skipped.
  std::vector<RowPlace> empty_rows = {};
  /// The first line that was skipped as a comment though it has the fields of a row, or 0.
  std::size_t doubtful_comment = 0;
  /// A line of that kind that `skip_lines` or `header_rows` dropped, other than the names, or 0.
  std::size_t dropped_row = 0;
  std::size_t first_line = 0;  ///< That of the first row.
  /// The line of the last row, and the row's first field with a word in any column.
  std::size_t last_line = 0;
  std::string last_word = {};
};

/// The options that would settle a fault in how a file is laid out, for the end of its message.
/// `spell` gives an option's name as the user writes it, and `noun` is such as "the option ".
using Spell = std::function<std::string(const char*)>;
std::string advice_on_file(const ReadFault& fault, std::string_view noun, const Spell& spell);

}  // namespace tickgraph::formats
