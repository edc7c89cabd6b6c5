#include "formats/text/comments.hpp"

#include <algorithm>

#include "formats/text/sample.hpp"

namespace tickgraph::formats::text {
namespace {

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || static_cast<unsigned char>(c) >= 0x80;
}

/// Tells "2 Mill Lane" from a date, in which a month has three letters.
bool has_long_word(std::string_view field) {
  const auto letter = [](char c, bool /*wanted*/) { return is_letter(c); };
  return !std::ranges::search_n(field, 4, true, letter).empty();
}

/// As "#ff0000" and "#2 Mill Lane" do.
bool starts_like_value(std::string_view line) {
  return line.size() > 1 && (is_letter(line[1]) || (line[1] >= '0' && line[1] <= '9'));
}

}  // namespace

bool is_always_row(std::string_view line, Hashes hashes) {
  return hashes == Hashes::rows || (hashes == Hashes::by_start && starts_like_value(line));
}

HashedLine hashed_line(std::string_view line, char delimiter, const std::vector<bool>& holds_words,
                       const ReadLimits& limits) {
  const SampleRow row = split_line(line.substr(1), delimiter, limits);
  const std::size_t width = holds_words.size();
  if (!row.fits(width)) return HashedLine::comment;
  bool has_value = false;
  bool has_name = false;
  for (std::size_t column = 1; column < width; ++column) {
    if (!holds_words[column]) (row.kinds[column] == Kind::word ? has_name : has_value) = true;
  }
  if (has_name && !has_value) return HashedLine::comment;
  // A spreadsheet shows "####" for a number that is wider than its column.
  const bool is_masked = line.starts_with("###") && row.fields[0].ends_with('#');
  if (is_masked && has_value) return HashedLine::doubtful;
  const bool is_text = holds_words[0] || (has_value && row.kinds[0] == Kind::malformed &&
                                          has_long_word(row.fields[0]));
  if (!is_text) return HashedLine::comment;
  if (starts_like_value(line)) return HashedLine::row;
  return has_value ? HashedLine::doubtful : HashedLine::comment;
}

}  // namespace tickgraph::formats::text
