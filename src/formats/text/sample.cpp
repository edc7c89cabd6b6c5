#include "formats/text/sample.hpp"

#include <algorithm>

#include "tickgraph/formats/read_error.hpp"

namespace tickgraph::formats::text {
namespace {

constexpr std::size_t most_rows = 200;
// Very wide rows show their structure in fewer.
constexpr std::size_t least_rows = 8;
constexpr std::size_t most_fields = 20'000;

/// The start of a file, and how to take its lines that start with '#'.
struct Preview {
  std::string_view text;
  const ReadLimits& limits;
  std::size_t lines_before;
  Hashes hashes;
};

/// The rows up to the first that cannot be split, unless `strict` makes that an error.
std::vector<SampleRow> split(const Preview& preview, char delimiter, bool strict) {
  MemorySource source(preview.text);
  Lines lines(source, preview.limits, preview.lines_before);
  Rows rows(lines, delimiter,
            [&](std::string_view line) { return is_always_row(line, preview.hashes); });
  std::vector<SampleRow> sample;
  std::size_t fields = 0;
  try {
    while (sample.size() < (fields < most_fields ? most_rows : least_rows) && rows.next_row()) {
      const char first = rows.rest().front();
      SampleRow row{rows.line(), rows.comment(), rows.fields(), {}, lines.number(), first};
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

char choose_delimiter(const Preview& preview, std::optional<char> decimal) {
  // In order of preference: commas and spaces also occur inside fields.
  const bool commas_are_decimal =
      decimal == ',' && preview.text.find('"') == std::string_view::npos;
  const std::string_view candidates = commas_are_decimal ? "\t;| " : "\t;|, ";
  std::vector<Score> scores;
  std::size_t best = 0;
  for (const char delimiter : candidates) {
    scores.push_back(score_of(split(preview, delimiter, false), delimiter));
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

Sample sample_of(const Preview& preview, std::optional<char> delimiter,
                 std::optional<char> decimal) {
  const char chosen = delimiter ? *delimiter : choose_delimiter(preview, decimal);
  // A preview may end inside a quoted field. Reading the rows will find any real fault.
  Sample sample{chosen, preview.hashes, split(preview, chosen, false)};
  if (sample.rows.size() < least_rows) sample.rows = split(preview, chosen, true);
  return sample;
}

}  // namespace

SampleRow split_line(std::string_view line, char delimiter, const ReadLimits& limits) {
  std::vector<SampleRow> rows = split({line, limits, 0, Hashes::rows}, delimiter, false);
  return rows.empty() ? SampleRow() : std::move(rows[0]);
}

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
    const auto above = static_cast<std::size_t>(std::ranges::count(before, '\n'));
    throw ReadError(
        {.problem =
             "expected .npy, .npz, safetensors, IDX or text, got binary data with a zero byte",
         .line = lines.number() + above + 1});
  }
  const auto sample_with = [&](Hashes hashes) {
    return sample_of({text, lines.limits(), lines.number(), hashes}, delimiter, options.decimal);
  };
  if (options.comments) return sample_with(*options.comments ? Hashes::comments : Hashes::rows);
  Sample sample = sample_with(Hashes::by_shape);
  const auto has_number = [](const SampleRow& row) { return row.count(Kind::number) > 0; };
  if (sample.rows.size() > options.header_rows.value_or(least_rows) ||
      std::ranges::any_of(sample.rows, has_number))
    return sample;
  // There is a header at most, so the data may all start with '#'.
  Sample hashed = sample_with(Hashes::by_start);
  return hashed.rows.size() > sample.rows.size() ? hashed : sample;
}

}  // namespace tickgraph::formats::text
