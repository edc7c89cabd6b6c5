#include "formats/text/numbers.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/text/encoding.hpp"

namespace tickgraph::formats::text {
namespace {

using namespace std::string_view_literals;

constexpr std::array missing_words{""sv,     "na"sv,   "n/a"sv, "<na>"sv, "nan"sv,
                                   "-nan"sv, "null"sv, "?"sv,   "\\n"sv};
constexpr std::array placeholders{"none"sv, "missing"sv, "-"sv,     "--"sv,
                                  "."sv,    "\u2013"sv,  "\u2014"sv};
constexpr std::array spreadsheet_errors{"#N/A"sv,   "#DIV/0!"sv, "#VALUE!"sv, "#REF!"sv,
                                        "#NAME?"sv, "#NUM!"sv,   "#NULL!"sv};
constexpr std::array minus_signs{"-"sv, "\u2212"sv};
constexpr std::array group_separators{","sv,      "."sv,      " "sv,     "'"sv,
                                      "\u00A0"sv, "\u202F"sv, "\u2019"sv};
// Signs, brackets and currencies, also as Windows-1252 spells them.
constexpr std::array number_prefixes{
    "-"sv, "+"sv, "\u2212"sv, "\u2013"sv, "."sv, ","sv, "("sv, "["sv,    "'"sv,   "\""sv,
    "="sv, " "sv, "\u00A0"sv, "$"sv,      "€"sv, "£"sv, "¥"sv, "\x80"sv, "\xA3"sv};

bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::size_t leading_digits(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, is_digit) - text.begin());
}

/// Removes one of `prefixes` from the front of `text`, and returns it.
std::string_view take_prefix(std::string_view& text, std::span<const std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (!text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    return prefix;
  }
  return {};
}

bool is_one_of(std::string_view field, std::span<const std::string_view> words) {
  constexpr std::size_t longest = 8;
  return field.size() <= longest && std::ranges::find(words, lower_case(field)) != words.end();
}

bool starts_like_number(std::string_view field) {
  while (!take_prefix(field, number_prefixes).empty()) {
  }
  return leading_digits(field) > 0;
}

/// The length of the number at the start of `text`, or 0. Too large a number gives infinity.
template <class T>
std::size_t parse_start(std::string_view text, char decimal, T& value) {
  const fast_float::parse_options options(fast_float::chars_format::general, decimal);
  const auto result =
      fast_float::from_chars_advanced(text.data(), text.data() + text.size(), value, options);
  if (result.ec == std::errc::invalid_argument) return 0;
  return static_cast<std::size_t>(result.ptr - text.data());
}

/// Moves a number's whole part from `text` to `plain`, without any separators of thousands.
void move_whole_part(std::string_view& text, char decimal, std::string& plain) {
  const std::size_t first = leading_digits(text);
  const bool may_group = first >= 1 && first <= 3 && text[0] != '0';
  plain += text.substr(0, first);
  text.remove_prefix(first);
  std::string_view used;
  while (may_group && !text.starts_with(decimal)) {
    std::string_view group = text;
    const std::string_view separator = take_prefix(group, group_separators);
    if (separator.empty() || leading_digits(group) != 3) break;
    if (!used.empty() && separator != used) break;
    used = separator;
    plain += group.substr(0, 3);
    text = group.substr(3);
  }
}

template <class T>
std::optional<T> parse(std::string_view field, char decimal) {
  T value{};
  if (field.empty() || field.ends_with(',')) return std::nullopt;
  if (parse_start(field, decimal, value) != field.size()) {
    std::string plain = take_prefix(field, minus_signs).empty() ? "" : "-";
    if (plain.empty() && field.starts_with('+') && !field.starts_with("+-")) field.remove_prefix(1);
    move_whole_part(field, decimal, plain);
    plain += field;
    // Fortran writes 1.5D+03.
    const std::size_t exponent = plain.find_first_of("dD");
    if (exponent != std::string::npos && plain.find_first_of("+-", exponent) == exponent + 1) {
      plain[exponent] = 'e';
    }
    if (plain.empty() || parse_start(plain, decimal, value) != plain.size()) return std::nullopt;
  }
  return std::isnan(value) ? std::nullopt : std::optional(value);
}

}  // namespace

bool starts_with_spreadsheet_error(std::string_view text) {
  return text.starts_with('#') && !take_prefix(text, spreadsheet_errors).empty();
}

bool is_placeholder(std::string_view field) { return is_one_of(field, placeholders); }

Kind kind_of(std::string_view field) {
  if (parse<double>(field, '.') || parse<double>(field, ',')) return Kind::number;
  if (is_one_of(field, missing_words) || starts_with_spreadsheet_error(field)) return Kind::missing;
  return starts_like_number(narrowed(field)) ? Kind::malformed : Kind::word;
}

template <class T>
NumberReader<T>::NumberReader(std::optional<char> decimal, char delimiter)
    : delimiter_(delimiter), decimal_(decimal.value_or(0)) {}

template <class T>
bool NumberReader<T>::take(Rows& rows, T& value) const {
  // No line holds a line end, so with that for a mark only whole numbers pass.
  const char mark = decimal_ == 0 || decimal_ == delimiter_ ? '\n' : decimal_;
  const std::size_t length = parse_start(rows.rest(), mark, value);
  return length > 0 && std::isfinite(value) && rows.take_field(length);
}

template <class T>
std::optional<T> NumberReader<T>::read(std::string_view field) {
  const std::optional<T> value =
      decimal_ == 0 ? read_before_mark_is_known(field) : parse<T>(field, decimal_);
  if (!value && kind_of(field) == Kind::number) {
    throw Error("the decimal mark is '", decimal_, "' in this file, got ", excerpt(field));
  }
  if (value && std::isinf(*value) && std::ranges::any_of(field, is_digit)) {
    throw Error("a number must fit in a ", sizeof(T) == sizeof(float) ? "float" : "double",
                ", got ", excerpt(field));
  }
  return value;
}

template <class T>
std::optional<T> NumberReader<T>::read_before_mark_is_known(std::string_view field) {
  const std::optional<T> with_point = parse<T>(field, '.');
  const std::optional<T> with_comma = parse<T>(field, ',');
  if (with_point == with_comma) return with_point;
  if (!with_point || !with_comma) {
    decimal_ = with_point ? '.' : ',';
    return with_point ? with_point : with_comma;
  }
  // 1,234 or 1.234. Only where semicolons suggest decimal commas is the second in doubt.
  if (assumed_ == 0) {
    assumed_ = field.find(',') != std::string_view::npos ? ',' : '.';
    if (assumed_ == '.' && delimiter_ != ';') decimal_ = '.';
  }
  return assumed_ == '.' ? with_point : with_comma;
}

template class NumberReader<float>;
template class NumberReader<double>;

}  // namespace tickgraph::formats::text
