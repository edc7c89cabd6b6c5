#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "tickgraph/core/error.hpp"

namespace tickgraph {

/// What is wrong with a file of arrays, and where.
struct ReadFault {
  enum class Kind : std::uint8_t {
    other,  ///< The file is absent, damaged or beyond a limit.

    // One field.
    not_a_number,
    not_finite,  ///< Only the `tickgraph` program refuses these.
    missing_number,
    missing_label,
    unknown_label,
    doubtful_label,    ///< A number among words, or nearly the same word as another.
    doubtful_decimal,  ///< Such as 1,234.

    // The table's structure.
    row_width,
    doubtful_delimiter,
    two_headers,
    counting_header,  ///< A first row of 0, 1, 2...
    header_width,
    no_numbers,

    // The options.
    no_names,  ///< A column is chosen by name, and the file has no header.
    unknown_column,
    bad_option,
  };

  Kind kind = Kind::other;
  std::string problem = {};  ///< In words, without the place and without advice.
  std::size_t line = 0;      ///< From 1, or 0 if no one line is at fault.
  std::size_t column = 0;    ///< The same.
  std::string column_name = {};
  /// For `bad_option`, the field of `ReadOptions`. It is the subject that `problem` lacks.
  std::string option = {};
  /// Whether the line is the first of a table without a header, and so may be no data at all.
  bool first_row = false;
  std::filesystem::path file = {};

  /// Such as "trees.csv: line 3, column 2 'width': ", with the parts that are known.
  std::string place() const;
};

/// What `read_array` and `read_table` throw. The message has the fault's place, its problem, and
/// the options that would settle it. A program can word its own advice from `fault()`.
class ReadError : public Error {
 public:
  explicit ReadError(ReadFault fault);

  const ReadFault& fault() const { return *fault_; }

 private:
  std::shared_ptr<const ReadFault> fault_;  ///< Shared, so that copying cannot throw.
};

}  // namespace tickgraph
