#include "formats/text/sample.hpp"

#include <algorithm>

namespace tickgraph::formats::text {
namespace {

constexpr std::size_t most_rows = 200;
// Very wide rows show their structure in fewer.
constexpr std::size_t least_rows = 8;
constexpr std::size_t most_fields = 20'000;

/// The rows up to the first that cannot be split, unless `strict` makes that an error.
std::vector<SampleRow> split(std::string_view text, const Lines& file, char delimiter,
                             bool strict) {
  MemorySource source(text);
  Lines lines(source, file.limits(), file.number());
  Rows rows(lines, delimiter);
  std::vector<SampleRow> sample;
  std::size_t fields = 0;
  try {
    while (sample.size() < (fields < most_fields ? most_rows : least_rows) && rows.next_row()) {
      SampleRow row{rows.line(), rows.comment(), rows.fields(), {}};
      for (const std::string& field : row.fields) row.kinds.push_back(kind_of(field));
      fields += row.fields.size();
      sample.push_back(std::move(row));
    }
  } catch (const Error&) {
    if (strict) throw;
  }
  return sample;
}

/// How many rows a delimiter cuts into several fields, by what those fields are.
struct Score {
  char delimiter = 0;
  std::size_t rows = 0;
  std::size_t only_numbers = 0;
  std::size_t some_numbers = 0;
  std::size_t anything = 0;
};

Score score_of(const std::vector<SampleRow>& rows, char delimiter) {
  Score score{delimiter, rows.size()};
  for (const SampleRow& row : rows) {
    if (row.fields.size() < 2) continue;
    ++score.anything;
    if (row.count(Kind::number) == 0) continue;
    ++score.some_numbers;
    if (row.count(Kind::word) + row.count(Kind::malformed) == 0) ++score.only_numbers;
  }
  return score;
}

char choose_delimiter(std::string_view text, const Lines& file, std::optional<char> decimal) {
  // In order of preference: commas and spaces also occur inside fields.
  const bool commas_are_decimal = decimal == ',' && text.find('"') == std::string_view::npos;
  const std::string_view candidates = commas_are_decimal ? "\t;| " : "\t;|, ";
  std::vector<Score> scores;
  std::size_t best = 0;
  for (const char delimiter : candidates) {
    scores.push_back(score_of(split(text, file, delimiter, false), delimiter));
    best = std::max(best, scores.back().some_numbers);
  }
  // Titles add to any delimiter's score, so half of the best is enough.
  const auto enough = [best](std::size_t rows) { return rows > 0 && 2 * rows >= best; };
  const Score& purest = *std::ranges::max_element(scores, {}, &Score::only_numbers);
  if (enough(purest.only_numbers)) return purest.delimiter;
  for (const Score& score : scores) {
    if (enough(score.some_numbers)) return score.delimiter;
  }
  // A delimiter without rows has met an error, which the user should see.
  for (const Score& score : scores) {
    if (score.delimiter != ' ' && (score.anything > 0 || score.rows == 0)) return score.delimiter;
  }
  return '\t';  // There is one column.
}

}  // namespace

std::size_t SampleRow::count(Kind kind) const {
  return static_cast<std::size_t>(std::ranges::count(kinds, kind));
}

std::size_t SampleRow::filled() const {
  return fields.size() - static_cast<std::size_t>(std::ranges::count(fields, std::string_view()));
}

std::size_t SampleRow::extent() const {
  std::size_t extent = fields.size();
  while (extent > 0 && fields[extent - 1].empty()) --extent;
  return extent;
}

Sample take_sample(Lines& lines, const ReadOptions& options) {
  std::optional<char> delimiter = options.delimiter;
  // Excel's way to name the delimiter.
  if (const std::string_view start = lines.preview().substr(0, 6);
      start.size() == 6 && start.starts_with("sep=") && can_delimit(start[4]) &&
      (start[5] == '\r' || start[5] == '\n')) {
    delimiter = delimiter.value_or(start[4]);
    lines.next();
  }
  const std::string_view text = lines.preview();
  if (text.find('\0') != std::string_view::npos) {
    const std::string_view before = text.substr(0, text.find('\0'));
    throw Error("expected .npy, .npz, safetensors, IDX or text, got binary data: line ",
                lines.number() + 1 + static_cast<std::size_t>(std::ranges::count(before, '\n')),
                " has a zero byte");
  }
  Sample sample;
  sample.delimiter = delimiter ? *delimiter : choose_delimiter(text, lines, options.decimal);
  // A preview may end inside a quoted field. Reading the rows will find any real fault.
  sample.rows = split(text, lines, sample.delimiter, false);
  if (sample.rows.size() < least_rows) sample.rows = split(text, lines, sample.delimiter, true);
  return sample;
}

}  // namespace tickgraph::formats::text
