#include "tickgraph/bench/results.hpp"

#include <algorithm>
#include <array>

#include "bench/fields.hpp"
#include "core/json_writer.hpp"
#include "core/report.hpp"
#include "tickgraph/core/error.hpp"

namespace tickgraph::bench {
namespace {

using detail::fixed;
using detail::join;
using Cells = std::vector<std::string>;

constexpr std::size_t text_columns = 5;

Cells headings(std::initializer_list<std::string> more) {
  Cells cells{"Name", "Inputs", "Type", "Pass", "Set", "Threads"};
  cells.insert(cells.end(), more);
  return cells;
}

/// What tells a row from the others, and then `more`.
Cells identity(const Result& row, std::initializer_list<std::string> more = {}) {
  Cells cells{row.step.empty() ? row.name : "  " + row.step,
              row.shapes,
              row.type,
              pass_and_conditions(row),
              row.instruction_set,
              join(row.threads)};
  cells.insert(cells.end(), more);
  return cells;
}

std::string microseconds(const Result& row) {
  return row.seconds > 0 ? fixed(row.seconds * 1e6, row.seconds < 1e-5 ? 3 : 1) : "-";
}

/// The stored fields, and the rates that follow from them.
template <class Visit>
void for_each_column(const Result& row, Visit&& visit) {
  for_each_field(row, visit);
  visit("gflops", row.gflops());
  visit("bytes_per_second", row.bytes_per_second());
  visit("share_of_peak", row.share_of_peak());
}

std::string csv_cell(double number) { return join(number); }
std::string csv_cell(const std::string& text) { return detail::csv_quoted(text); }

std::string_view json_value(const std::string& text) { return text; }
double json_value(double number) { return number; }

}  // namespace

double Result::share_of_peak() const {
  return std::max(gflops() / peak_gflops, bytes_per_second() / peak_bytes_per_second);
}

Results& Results::operator+=(const Results& more) {
  const std::vector<Result> added = more.rows;  // They may be these very rows.
  rows.insert(rows.end(), added.begin(), added.end());
  return *this;
}

std::string Results::table() const {
  std::vector<Cells> lines{headings({"us", "Spread", "GFLOP/s", "GB/s", "Of peak"})};
  const bool has_steps =
      std::ranges::any_of(rows, [](const Result& row) { return !row.step.empty(); });
  if (has_steps) lines.back().emplace_back("Of time");
  for (const Result& row : rows) {
    const double spread = (row.upper_quartile - row.lower_quartile) / row.seconds;
    lines.push_back(identity(
        row, {microseconds(row), fixed(100 * spread, 0) + '%',
              row.operations > 0 ? fixed(row.gflops(), 1) : "-",
              fixed(row.bytes_per_second() / 1e9, 1), fixed(100 * row.share_of_peak(), 0) + '%'}));
    if (has_steps) lines.back().push_back(fixed(100 * row.share_of_time, 1) + '%');
  }
  return detail::as_table(lines, text_columns);
}

std::string Results::csv() const {
  // Plain results of single modules keep the columns that scripts rely on.
  const bool is_plain = std::ranges::all_of(rows, [](const Result& row) {
    return row.step.empty() && pass_and_conditions(row) == row.pass;
  });
  std::string text;
  const auto add_line = [&](const Result& row, const auto& add_cell) {
    for_each_column(row, add_cell);
    if (!is_plain) for_each_optional_field(row, add_cell);
    text.back() = '\n';
  };
  add_line({}, [&](const char* key, const auto& /*value*/) { text += join(key, ','); });
  for (const Result& row : rows)
    add_line(row, [&](const char* /*key*/, const auto& value) { text += csv_cell(value) + ','; });
  return text;
}

std::string Results::json() const {
  const detail::JsonRecord head{{"tickgraph_benchmark", double{results_version}}};
  return detail::json_table(head, "rows", rows.size(), [&](std::size_t i) {
    detail::JsonRecord record;
    const auto add = [&](const char* key, const auto& value) {
      record.emplace_back(key, json_value(value));
    };
    for_each_column(rows[i], add);
    for_each_optional_field(rows[i], add);
    return record;
  });
}

Comparison compare(const Results& before, const Results& after, const CompareOptions& options) {
  if (!(options.threshold >= 0)) {
    throw Error("bench::compare: the threshold must not be negative, got ", options.threshold);
  }
  using Verdict = Comparison::Verdict;
  const auto beats = [&](const Result& a, const Result& b) {
    return a.upper_quartile * (1 + options.threshold) < b.lower_quartile;
  };
  const auto key = [&](const Result& row) {
    Cells cells = identity(row);
    cells.front() = row.step;
    if (options.by_name) cells.push_back(row.name);
    return cells;
  };
  Comparison comparison;
  std::vector<Result> unpaired = before.rows;
  for (const Result& row : after.rows) {
    const auto old = std::ranges::find(unpaired, key(row), key);
    if (old == unpaired.end()) {
      comparison.rows.push_back({{}, row, Verdict::added});
      continue;
    }
    const Verdict unless_faster = beats(*old, row) ? Verdict::slower : Verdict::same;
    comparison.rows.push_back({*old, row, beats(row, *old) ? Verdict::faster : unless_faster});
    unpaired.erase(old);
  }
  for (const Result& row : unpaired) comparison.rows.push_back({row, {}, Verdict::removed});
  return comparison;
}

std::string Comparison::table() const {
  constexpr std::array words{"within noise", "faster", "slower", "added", "removed"};
  std::vector<Cells> lines{headings({"us before", "us after", "Speed-up", "Verdict"})};
  for (const auto& [before, after, verdict] : rows) {
    const bool paired = verdict != Verdict::added && verdict != Verdict::removed;
    lines.push_back(identity(verdict == Verdict::removed ? before : after,
                             {microseconds(before), microseconds(after),
                              paired ? fixed(before.seconds / after.seconds, 2) + 'x' : "-",
                              words.at(static_cast<std::size_t>(verdict))}));
  }
  return detail::as_table(lines, text_columns);
}

}  // namespace tickgraph::bench
