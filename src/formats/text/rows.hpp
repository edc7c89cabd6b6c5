#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "formats/text/lines.hpp"

namespace tickgraph::formats::text {

/// The characters that can separate fields, since no plain number holds them.
inline constexpr std::string_view delimiters = ",;|:/~^&@!*\t ";

inline bool can_delimit(char c) { return delimiters.find(c) != std::string_view::npos; }

/// Walks the fields of delimited text. A field in double quotes may hold delimiters, line ends
/// and doubled quotes. Spaces around a field are not part of it.
class Rows {
 public:
  /// A delimiter of ' ' stands for any run of spaces and tabs.
  Rows(Lines& lines, char delimiter) : lines_(lines), delimiter_(delimiter) {}

  /// Moves to the next row, past comments and lines of nothing but spaces and delimiters.
  bool next_row();

  /// The line on which the row starts.
  std::size_t line() const { return line_; }

  /// The last comment between this row and the one before, without its '#'.
  const std::string& comment() const { return comment_; }

  bool has_field() const { return has_field_; }

  /// Consumes a field. The view is good until the next call.
  std::string_view field();

  /// Consumes the rest of the row.
  std::vector<std::string> fields();

  /// The line from the next field on, for a caller who can parse the field in place.
  std::string_view rest() const { return rest_; }

  /// Consumes the first `length` bytes of `rest()` if they are a whole field.
  bool take_field(std::size_t length) {
    const std::string_view after = skip_blanks(rest_.substr(length));
    if (after.empty()) {
      has_field_ = false;
    } else if (after[0] == delimiter_) {
      rest_ = skip_blanks(after.substr(1));
    } else if (delimiter_ == ' ' && length + after.size() < rest_.size()) {
      rest_ = after;
    } else {
      return false;
    }
    return true;
  }

 private:
  bool is_blank(char c) const { return c == ' ' || (c == '\t' && delimiter_ != '\t'); }

  std::string_view skip_blanks(std::string_view text) const {
    while (!text.empty() && is_blank(text[0])) text.remove_prefix(1);
    return text;
  }

  bool is_comment(std::string_view line) const;
  std::string_view bare_field();
  std::string_view quoted_field();

  Lines& lines_;
  char delimiter_;
  std::size_t line_ = 0;
  std::string_view rest_;
  bool has_field_ = false;
  std::string comment_;
  std::string unquoted_;
};

}  // namespace tickgraph::formats::text
