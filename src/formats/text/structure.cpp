#include "formats/text/structure.hpp"

#include <algorithm>
#include <map>

#include "formats/text/encoding.hpp"
#include "tickgraph/formats/read_error.hpp"

namespace tickgraph::formats::text {
namespace {

using RowSpan = std::span<const SampleRow>;

bool is_numeric(Kind kind) { return kind == Kind::number || kind == Kind::malformed; }

/// The rows that hold anything like a number, or all if none does.
std::vector<const SampleRow*> likely_data(RowSpan rows) {
  std::vector<const SampleRow*> data;
  const auto has_number = [](const SampleRow& row) {
    return std::ranges::any_of(row.kinds, is_numeric);
  };
  const bool any_has = std::ranges::any_of(rows, has_number);
  for (const SampleRow& row : rows) {
    if (!any_has || has_number(row)) data.push_back(&row);
  }
  return data;
}

/// The usual number of fields, without columns at the end that are empty in every row.
std::size_t width_of(RowSpan rows) {
  std::map<std::size_t, std::size_t> votes;
  std::size_t usual = 0;
  for (const SampleRow* row : likely_data(rows)) {
    const std::size_t count = ++votes[row->fields.size()];
    if (count >= votes[usual]) usual = row->fields.size();
  }
  std::size_t width = 1;
  for (const SampleRow& row : rows) {
    if (row.fields.size() == usual) width = std::max(width, row.extent());
  }
  return width;
}

std::vector<bool> word_columns(const std::vector<const SampleRow*>& rows, std::size_t width) {
  std::vector<int> lead_of_words(width);
  for (const SampleRow* row : rows) {
    if (!row->fits(width)) continue;
    for (std::size_t column = 0; column < width; ++column) {
      if (row->kinds[column] == Kind::word) ++lead_of_words[column];
      if (is_numeric(row->kinds[column])) --lead_of_words[column];
    }
  }
  std::vector<bool> holds_words(width);
  for (std::size_t column = 0; column < width; ++column) {
    holds_words[column] = lead_of_words[column] > 0;
  }
  return holds_words;
}

/// The table's first row of data, and the fields of its header if it has one.
struct Top {
  std::size_t data = 0;
  std::vector<std::string> names{};
  bool ends_in_title = false;
};

/// Finds the top of the table from the rows alone.
class TopFinder {
 public:
  TopFinder(const Sample& sample, const ReadOptions& options, std::size_t width)
      : rows_(sample.rows),
        options_(options),
        delimiter_(sample.delimiter),
        hashes_(sample.hashes),
        width_(width),
        holds_words_(word_columns(likely_data(rows_), width)) {}

  Top find() const {
    const std::size_t clear = first_clear_data();
    for (std::size_t row = clear; row-- > 0;) {
      if (!is_header(rows_[row])) continue;
      check_single_header(row);
      return {row + 1, rows_[row].fields};
    }
    for (std::size_t row = clear; row-- > 0;) {
      if (!lacks_first_name(row)) continue;
      std::vector<std::string> names = rows_[row].fields;
      names.emplace(names.begin());
      return {row + 1, names};
    }
    std::size_t data = 0;
    while (data < clear && is_title(data, clear)) ++data;
    check_no_header(data);
    return {data, names_in_comment(rows_[data].comment), data > 0};
  }

 private:
  /// How many of the columns of numbers have a field of this kind in `row`.
  std::size_t among_numbers(const SampleRow& row, Kind kind) const {
    std::size_t count = 0;
    for (std::size_t column = 0; column < width_; ++column) {
      if (!holds_words_[column] && row.kinds[column] == kind) ++count;
    }
    return count;
  }

  std::size_t first_clear_data() const {
    for (const std::size_t words_allowed : {std::size_t{0}, width_}) {
      for (const Kind kind : {Kind::number, Kind::malformed}) {
        const auto found = std::ranges::find_if(rows_, [&](const SampleRow& row) {
          return row.fits(width_) && among_numbers(row, kind) > 0 &&
                 among_numbers(row, Kind::word) <= words_allowed;
        });
        if (found != rows_.end()) return static_cast<std::size_t>(found - rows_.begin());
      }
    }
    throw ReadError({ReadFault::Kind::no_numbers,
                     "found no row of numbers, only text such as " + excerpt(rows_[0].fields[0]),
                     rows_[0].line});
  }

  bool is_header(const SampleRow& row) const {
    if (!row.fits(width_) || among_numbers(row, Kind::number) > 0) return false;
    // A column of row numbers often has no name, while a title fills only the first field.
    const bool names_most = 2 * row.filled() > width_ || (width_ == 2 && row.fields[0].empty());
    return names_most && among_numbers(row, Kind::word) > 0 &&
           !std::ranges::all_of(row.fields, is_placeholder);
  }

  /// R's write.table gives the rows' names no field in the header. It quotes those names, which by
  /// default count from 1.
  bool lacks_first_name(std::size_t index) const {
    const SampleRow& row = rows_[index];
    const RowSpan data = rows_.subspan(index + 1);
    if (row.fields.size() + 1 != width_ || row.count(Kind::word) + 1 != width_ ||
        row.last_line + 1 != data[0].line) {
      return false;
    }
    if (row.first_character == '"' && data[0].first_character == '"')
      return width_ > 2 || data[0].fields[0] == "1";
    std::size_t number = 0;
    const auto counts = [&](const SampleRow& next) {
      return next.fields[0] == std::to_string(++number);
    };
    return width_ > 2 && std::ranges::all_of(data, counts);
  }

  void check_single_header(std::size_t row) const {
    for (std::size_t above = 0; above < row; ++above) {
      const SampleRow& other = rows_[above];
      if (!other.fits(width_)) continue;
      const bool adjoins = other.line + 1 == rows_[row].line;
      const bool is_header_too = adjoins && other.filled() >= std::min<std::size_t>(2, width_);
      if (!is_header_too && other.kinds[0] != Kind::number) continue;
      throw ReadError(
          {ReadFault::Kind::two_headers,
           detail::join("this line and line ", rows_[row].line, " may each be a header or data"),
           other.line});
    }
  }

  bool is_title(std::size_t index, std::size_t clear) const {
    const SampleRow& row = rows_[index];
    if (row.kinds[0] != Kind::word || is_placeholder(row.fields[0])) return false;
    const bool is_full = row.extent() == width_;
    const bool set_apart = rows_[clear].line - row.line > clear - index;
    if (set_apart && (!is_full || width_ == 1)) return true;
    if (delimiter_ == ' ') return !is_full && (!holds_words_[0] || row.count(Kind::number) == 0);
    return row.filled() == 1 && (row.fields.size() < width_ || !holds_words_[0]);
  }

  /// Refuses the two common files in which a header would pass for something else.
  void check_no_header(std::size_t data) const {
    const SampleRow& row = rows_[data];
    if (!row.fits(width_) || width_ < 2) return;
    const auto is_digits = [](const std::string& field) {
      return field.find_first_not_of("-0123456789") == std::string::npos;
    };
    if (!options_.delimiter && delimiter_ == ',' && width_ == 2 && data > 0 &&
        rows_[data - 1].line + 1 == row.line && std::ranges::all_of(row.fields, is_digits)) {
      throw ReadError({ReadFault::Kind::doubtful_delimiter,
                       excerpt(row.fields[0] + ',' + row.fields[1]) +
                           " may be two numbers or one with a decimal comma",
                       row.line});
    }
    // pandas numbers the columns that have no names, after an empty field above its row numbers.
    const std::size_t first = row.fields[0].empty() && width_ > 2 ? 1 : 0;
    bool counts_up = !holds_words_[first] && !holds_words_[first + 1] && data + 1 < rows_.size();
    bool differs = first == 1;
    for (std::size_t column = first; column < width_ && counts_up; ++column) {
      counts_up = holds_words_[column] || row.fields[column] == std::to_string(column - first);
      const std::vector<std::string>& next = rows_[data + 1].fields;
      if (column >= next.size() || (column > 0 && width_ == 2)) continue;
      differs |=
          holds_words_[column] ? row.kinds[column] == Kind::number : !is_digits(next[column]);
    }
    if (counts_up && differs) {
      throw ReadError({ReadFault::Kind::counting_header,
                       "the row counts 0, 1, ... and may be data or a header", row.line});
    }
  }

  /// numpy.savetxt writes its header as a comment.
  std::vector<std::string> names_in_comment(const std::string& comment) const {
    const SampleRow row = split_line(comment, delimiter_, options_.limits);
    if (row.fields.size() != width_ || row.kinds.back() != Kind::word) return {};
    const bool is_row =
        hashes_ == Hashes::by_shape &&
        hashed_line('#' + comment, delimiter_, holds_words_, options_.limits) == HashedLine::row;
    return is_row ? std::vector<std::string>() : row.fields;
  }

  RowSpan rows_;
  const ReadOptions& options_;
  char delimiter_;
  Hashes hashes_;
  std::size_t width_;
  std::vector<bool> holds_words_;
};

Top stated_top(RowSpan rows, std::size_t header_rows, std::size_t width) {
  if (header_rows == 0) return {};
  if (!rows[0].fits(width)) {
    throw ReadError(
        {ReadFault::Kind::header_width,
         detail::join("the header must name ", width, " columns, got ", rows[0].extent()),
         rows[0].line});
  }
  return {header_rows, rows[0].fields};
}

}  // namespace

bool Structure::takes_for_data(const SampleRow& row) const {
  if (!row.fits(width()) || row.count(Kind::number) == 0) return false;
  for (std::size_t column = 0; column < width(); ++column) {
    if (!holds_words[column] && row.kinds[column] == Kind::word) return false;
  }
  return true;
}

Structure find_structure(const Sample& sample, const ReadOptions& options) {
  const RowSpan rows = sample.rows;
  if (rows.size() <= options.header_rows.value_or(0)) throw Error("the file has no rows of data");
  const std::size_t width = width_of(rows);
  const Top top = options.header_rows ? stated_top(rows, *options.header_rows, width)
                                      : TopFinder(sample, options, width).find();

  Structure structure{top.data > 0 ? rows[top.data - 1].last_line : 0,
                      top.ends_in_title,
                      word_columns(likely_data(rows.subspan(top.data)), width),
                      {}};
  for (std::size_t column = 0; column < std::min(width, top.names.size()); ++column) {
    structure.names.push_back(normalized(top.names[column]));
  }
  return structure;
}

}  // namespace tickgraph::formats::text
