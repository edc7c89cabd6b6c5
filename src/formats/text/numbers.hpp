#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "formats/text/rows.hpp"

namespace tickgraph::formats::text {

enum class Kind : std::uint8_t {
  missing,    ///< Empty, "NA", "?", a spreadsheet's error and the like.
  number,     ///< With either decimal mark.
  malformed,  ///< Starts like a number and is none: a date, "5%", "$3".
  word,
};

Kind kind_of(std::string_view field);

/// Whether a word such as "none" or "-", which could be a label, stands for a missing number.
bool is_placeholder(std::string_view field);

bool starts_with_spreadsheet_error(std::string_view text);

/// Reads the numbers of one file, and learns its decimal mark from the first that shows it.
template <class T>
class NumberReader {
 public:
  NumberReader(std::optional<char> decimal, char delimiter);

  /// The fast way: consumes the next field if it is a plain, finite number.
  bool take(Rows& rows, T& value) const;

  /// Also reads thousands separators and other spellings. Gives nothing if `field` is no number,
  /// and throws if it is out of range or contradicts the file's decimal mark.
  std::optional<T> read(std::string_view field);

  /// Whether a number such as 1,234 has been read that may mean something else. Once the whole
  /// file has failed to confirm the reading, that is an error.
  bool in_doubt() const { return assumed_ != 0 && assumed_ != decimal_; }

 private:
  std::optional<T> read_before_mark_is_known(std::string_view field);

  char delimiter_;
  char decimal_;      ///< 0 until known.
  char assumed_ = 0;  ///< The mark that the first ambiguous number was read with.
};

}  // namespace tickgraph::formats::text
