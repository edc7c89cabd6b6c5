#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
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
  /// Says of a line that starts with '#' whether it is a row.
  using IsRow = std::function<bool(std::string_view)>;

  /// A delimiter of ' ' stands for any run of spaces and tabs.
  Rows(Lines& lines, char delimiter, IsRow is_row)
      : lines_(lines), delimiter_(delimiter), is_row_(std::move(is_row)) {}

  /// Moves to the next row, past comments and lines of nothing but spaces and delimiters.
  bool next_row();

  /// A line that was neither a row nor a comment.
  struct EmptyLine {
    std::size_t number;
    bool has_delimiter;
  };

  /// Those between this row and the one before.
  const std::vector<EmptyLine>& empty_lines() const { return empty_lines_; }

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
  IsRow is_row_;
  std::vector<EmptyLine> empty_lines_;
  std::size_t line_ = 0;
  std::string_view rest_;
  bool has_field_ = false;
  std::string comment_;
  std::string unquoted_;
};

}  // namespace tickgraph::formats::text
