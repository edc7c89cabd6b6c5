#include "formats/text/rows.hpp"

#include <algorithm>

#include "formats/text/numbers.hpp"
#include "tickgraph/formats/read_error.hpp"

namespace tickgraph::formats::text {
namespace {

std::string_view trimmed(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

}  // namespace

bool Rows::is_comment(std::string_view line) const {
  if (!line.starts_with('#')) return false;
  // "#" can name a column of row numbers, and "#N/A" is a value.
  const bool is_name = line.size() > 1 && line[1] == delimiter_ && delimiter_ > ' ';
  return !is_name && !starts_with_spreadsheet_error(line) && !is_row_(line);
}

bool Rows::next_row() {
  comment_.clear();
  empty_lines_.clear();
  const auto is_filler = [this](char c) { return c == delimiter_ || is_blank(c); };
  while (const std::optional<std::string_view> line = lines_.next()) {
    rest_ = skip_blanks(*line);
    if (is_comment(rest_)) {
      comment_ = rest_.substr(1);
    } else if (std::ranges::all_of(rest_, is_filler)) {
      empty_lines_.push_back({lines_.number(), !rest_.empty()});
    } else {
      line_ = lines_.number();
      has_field_ = true;
      return true;
    }
  }
  return false;
}

std::string_view Rows::field() { return rest_.starts_with('"') ? quoted_field() : bare_field(); }

std::string_view Rows::bare_field() {
  const auto ends_field = [this](char c) {
    return c == delimiter_ || (c == '\t' && delimiter_ == ' ');
  };
  const std::string_view field(rest_.begin(), std::ranges::find_if(rest_, ends_field));
  take_field(field.size());
  return trimmed(field);
}

std::string_view Rows::quoted_field() {
  const std::string_view start = rest_;
  const std::size_t first_line = lines_.number();
  if (const std::size_t quote = start.find('"', 1);
      quote != std::string_view::npos && take_field(quote + 1)) {
    return trimmed(start.substr(1, quote - 1));
  }

  unquoted_.clear();
  rest_.remove_prefix(1);
  for (;;) {
    const std::size_t quote = rest_.find('"');
    unquoted_ += rest_.substr(0, quote);
    if (quote == std::string_view::npos) {
      const std::optional<std::string_view> line = lines_.next();
      if (!line || unquoted_.size() > lines_.limits().header_bytes) {
        throw ReadError({.problem = "a quote opens here and is not closed", .line = first_line});
      }
      unquoted_ += '\n';
      rest_ = *line;
      continue;
    }
    rest_.remove_prefix(quote + 1);
    if (!rest_.starts_with('"')) break;
    unquoted_ += '"';
    rest_.remove_prefix(1);
  }
  if (take_field(0)) return trimmed(unquoted_);
  if (lines_.number() != first_line) {
    throw ReadError({.problem = detail::join("a quote opens here and ends inside a field on line ",
                                             lines_.number()),
                     .line = first_line});
  }
  // Text goes on after the quotes, as in a title, so they are ordinary characters.
  rest_ = start;
  return bare_field();
}

std::vector<std::string> Rows::fields() {
  std::vector<std::string> fields;
  while (has_field_) {
    if (fields.size() == lines_.limits().columns) {
      throw ReadError(
          {.problem = detail::join("a row must not exceed limits.columns = ", fields.size()),
           .line = line_});
    }
    fields.emplace_back(field());
  }
  return fields;
}

}  // namespace tickgraph::formats::text
