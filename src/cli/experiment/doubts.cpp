#include "cli/experiment/doubts.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/source.hpp"
#include "formats/text/encoding.hpp"

namespace tickgraph::cli {
namespace {

bool names_total(const std::string& word) {
  constexpr std::array<std::string_view, 7> names{"total", "totals",  "grand total", "subtotal",
                                                  "sum",   "average", "mean"};
  const std::string lower = formats::text::lower_case(word.substr(0, word.find(':')));
  return std::ranges::find(names, lower) != names.end() || lower.starts_with("total ");
}

/// How many columns of numbers end in the sum of at least `least_terms` values other than 0.
std::size_t summed_columns(const std::vector<ColumnInfo>& columns, std::span<const float> values,
                           std::size_t least_terms) {
  const std::size_t width = columns.size();
  std::vector<double> sums(width);
  std::vector<std::size_t> terms(width);
  for (; values.size() > width; values = values.subspan(width)) {
    for (std::size_t column = 0; column < width; ++column) {
      sums[column] += values[column];
      terms[column] += values[column] != 0 ? 1 : 0;
    }
  }
  // A spreadsheet adds up more digits than it writes.
  constexpr double rounding = 1e-3;
  std::size_t count = 0;
  for (std::size_t column = 0; column < width; ++column) {
    const bool is_sum = std::abs(values[column] - sums[column]) < rounding * std::abs(sums[column]);
    if (is_sum && terms[column] >= least_terms && columns[column].labels.empty()) ++count;
  }
  return count;
}

/// Whether a row's numbers are such as name columns: years, or a series like pandas's 0, 1, 2.
bool may_be_names(const std::vector<ColumnInfo>& columns, std::span<const float> row) {
  std::vector<float> numbers;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    if (columns[column].labels.empty()) numbers.push_back(row[column]);
  }
  // The targets come last here, wherever they are in the file.
  std::ranges::sort(numbers);
  if (numbers.size() < 2 || std::ranges::adjacent_find(numbers) != numbers.end()) return false;
  const auto is_year = [](float x) { return x >= 1800 && x <= 2200 && x == std::floor(x); };
  const auto is_uneven = [&](float a, float b) { return b - a != numbers[1] - numbers[0]; };
  return std::ranges::all_of(numbers, is_year) ||
         (numbers.size() >= (numbers[0] == 0 ? 3 : 4) &&
          std::ranges::adjacent_find(numbers, is_uneven) == numbers.end());
}

}  // namespace

void doubt_lack_of_header(const std::filesystem::path& file, const formats::Findings& findings,
                          std::span<const float> values, Purpose purpose, const Warn& warn) {
  const std::vector<ColumnInfo>& columns = findings.columns;
  const auto is_named = [](const ColumnInfo& column) { return !column.name.empty(); };
  if (values.size() <= columns.size() || std::ranges::any_of(columns, is_named)) return;
  if (!may_be_names(columns, values) || may_be_names(columns, values.subspan(columns.size())))
    return;
  warn(detail::join(ReadFault{.line = findings.first_line, .file = file}.place(),
                    "the first row is read as a sample, but may be a header; set ",
                    spelled("header_rows", purpose), " to 1 if it is, or to 0"));
}

void voice_doubts(const std::filesystem::path& file, const formats::Findings& findings,
                  std::span<const float> values, const Occasion& occasion, const Warn& warn) {
  if (findings.columns.empty()) return;
  const auto at = [&](std::size_t line, const auto&... parts) {
    return detail::join(ReadFault{.line = line, .file = file}.place(), parts...);
  };
  const Purpose purpose = occasion.purpose;
  const std::size_t rows = values.size() / findings.columns.size();

  const bool is_named = rows > 1 && names_total(findings.last_word);
  const std::size_t sums = summed_columns(findings.columns, values, is_named ? 2 : 3);
  if (is_named && sums > 0) {
    throw Error(at(findings.last_line, "a row must be a sample, got ",
                   formats::excerpt(findings.last_word),
                   " with the sums of the rows above; remove it"));
  }
  const auto numeric = std::ranges::count_if(
      findings.columns, [](const ColumnInfo& column) { return column.labels.empty(); });
  if (is_named || sums > 1 || (sums == 1 && numeric == 1)) {
    warn(at(findings.last_line,
            "the last row is read as a sample, but may be a total of the others"));
  }

  const auto filled_first = std::ranges::count_if(findings.filled, [&](const ReadFault& fault) {
    return fault.line == findings.first_line && fault.kind == ReadFault::Kind::missing_number;
  });
  if (rows > 1 && numeric > 0 && filled_first >= numeric) {
    warn(at(findings.first_line,
            "the first row is filled in and read as a sample, but has no number; if it gives "
            "units, set ",
            spelled("header_rows", purpose), " to 2"));
  }
  if (findings.doubtful_comment > 0) {
    warn(at(findings.doubtful_comment, "a line that looks like a row is skipped as a comment; set ",
            spelled("comments", purpose),
            " to false to read it, or to true to skip it in silence"));
  }
  if (findings.dropped_row > 0 && occasion.follows_training) {
    warn(at(findings.dropped_row, "a line that looks like a row is dropped by ",
            spelled("skip_lines", purpose), " or ", spelled("header_rows", purpose)));
  }
  const auto& empty = findings.empty_rows;
  if (!empty.empty() && (!empty[0].is_below_all || purpose == Purpose::predict)) {
    warn(at(empty[0].line, "a row without values is no sample",
            empty.size() > 1 ? detail::join(", and there are ", empty.size(), " such rows") : ""));
  }
}

}  // namespace tickgraph::cli
