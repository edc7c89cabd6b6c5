#include "formats/text/table.hpp"

#include <algorithm>
#include <cmath>

#include "formats/text/encoding.hpp"
#include "formats/text/labels.hpp"
#include "formats/text/structure.hpp"

namespace tickgraph::formats::text {
namespace {

/// Collects values until their number is known. One growing vector would need up to three times
/// their memory.
template <class T>
class Blocks {
 public:
  void push_back(T value) {
    if (size_++ % block_size == 0) blocks_.emplace_back().reserve(block_size);
    blocks_.back().push_back(value);
  }

  std::size_t size() const { return size_; }

  /// Frees each block as it goes, the last first, which lets the heap shrink while `out` fills.
  void move_to(T* out) {
    for (; !blocks_.empty(); blocks_.pop_back()) {
      std::ranges::copy(blocks_.back(), out + (blocks_.size() - 1) * block_size);
    }
  }

 private:
  static constexpr std::size_t block_size = std::size_t{1} << 16U;

  std::vector<std::vector<T>> blocks_;
  std::size_t size_ = 0;
};

template <class T>
class TableReader {
 public:
  TableReader(Lines& lines, const Sample& sample, const Structure& structure,
              const ReadOptions& options, const Select& select)
      : lines_(lines),
        delimiter_(sample.delimiter),
        hashes_(sample.hashes),
        rows_(lines, delimiter_, [this](std::string_view line) { return is_row(line); }),
        structure_(structure),
        missing_(options.missing),
        numbers_(options.decimal, delimiter_),
        columns_(structure_.width()) {
    const std::vector<ColumnRule> rules = select({structure_.width(), structure_.names});
    for (const ColumnRule& rule : rules) {
      chosen_.push_back(rule.position);
      Column& column = columns_[rule.position];
      column.wanted = true;
      column.finite = rule.finite;
      if (rule.labels) column.labels = std::make_unique<LabelReader>(*rule.labels);
    }
    for (const ColumnRule& rule : rules) {
      Column& column = columns_[rule.position];
      if (!column.labels && !rule.numbers && structure_.holds_words[rule.position]) {
        column.labels = std::make_unique<LabelReader>();
      }
    }
  }

  Findings read(const detail::Allocate<T>& allocate) && {
    Blocks<T> values;
    std::string last_row;
    for (; next_row(); ++count_) {
      if (count_ == 0) findings_.first_line = rows_.line();
      last_row = rows_.rest();
      read_row();
      for (const std::size_t index : chosen_) values.push_back(columns_[index].value);
    }
    if (numbers_.in_doubt()) throw ReadError(first_doubt_);
    const std::span<T> out(allocate({count_, chosen_.size()}), values.size());
    values.move_to(out.data());

    for (std::size_t position = 0; position < chosen_.size(); ++position) {
      const std::size_t index = chosen_[position];
      ColumnInfo& info = findings_.columns.emplace_back(ColumnInfo{name_of(index)});
      if (const auto& labels = columns_[index].labels) {
        info.labels = labels->words();
        renumber(out, position, labels->final_numbers());
      }
    }
    const SampleRow last = split_line(last_row, delimiter_, lines_.limits());
    const auto word = std::ranges::find(last.kinds, Kind::word);
    if (word != last.kinds.end())
      findings_.last_word = last.fields.begin()[word - last.kinds.begin()];
    findings_.last_line = rows_.line();
    return std::move(findings_);
  }

 private:
  using Fault = ReadFault::Kind;

  struct Column {
    bool wanted = false;
    bool finite = false;
    bool filled = false;
    T value{};  ///< In the present row.
    std::unique_ptr<LabelReader> labels;
  };

  /// Stands for a missing label until the labels are renumbered.
  static constexpr T no_label = -1;

  bool is_row(std::string_view line) {
    if (hashes_ != Hashes::by_shape) return is_always_row(line, hashes_);
    const HashedLine kind = hashed_line(line, delimiter_, structure_.holds_words, lines_.limits());
    if (kind == HashedLine::doubtful && findings_.doubtful_comment == 0) {
      findings_.doubtful_comment = lines_.number();
    }
    return kind == HashedLine::row;
  }

  bool next_row() {
    const bool found = rows_.next_row();
    if (count_ == 0 && structure_.ends_in_title) return found;
    // In a table of one column, a spreadsheet writes an empty row as a blank line.
    const bool blanks_count =
        columns_.size() == 1 && found && (count_ > 0 || structure_.top_line > 0);
    for (const Rows::EmptyLine& line : rows_.empty_lines()) {
      if (line.has_delimiter || blanks_count)
        findings_.empty_rows.push_back({line.number, count_, !found});
    }
    return found;
  }

  void read_row() {
    for (std::size_t index = 0; index < columns_.size(); ++index) {
      if (!rows_.has_field()) reject_width(index);
      Column& column = columns_[index];
      if (!column.wanted) {
        rows_.field();
      } else if (column.labels || !numbers_.take(rows_, column.value)) {
        column.value = read_field(index);
      }
    }
    for (std::size_t count = columns_.size(); rows_.has_field();) {
      ++count;
      if (!rows_.field().empty()) reject_width(count + rows_.fields().size());
    }
  }

  T read_field(std::size_t index) {
    const std::string_view field = rows_.field();
    try {
      LabelReader* const labels = columns_[index].labels.get();
      if (labels == nullptr) return read_number(field, index);
      if (const std::optional<std::size_t> label = labels->read(field))
        return static_cast<T>(*label);
      fill(field, index, field.empty() ? Fault::missing_number : Fault::missing_label);
      return no_label;
    } catch (const ReadError& error) {
      throw ReadError(fault_at(index, error.fault().kind, error.fault().problem));
    } catch (const Error& error) {
      throw ReadError(fault_at(index, Fault::other, error.what()));
    }
  }

  T read_number(std::string_view field, std::size_t index) {
    if (const std::optional<T> number = numbers_.read(field)) {
      if (numbers_.in_doubt() && first_doubt_.line == 0) {
        first_doubt_ =
            fault_at(index, Fault::doubtful_decimal,
                     excerpt(field) + " may have a decimal mark or a separator of thousands");
        first_doubt_.first_row = false;
      }
      if (std::isfinite(*number) || !columns_[index].finite) return *number;
      throw ReadError({Fault::not_finite, "a number must be finite, got " + excerpt(field)});
    }
    if (kind_of(field) != Kind::missing && !is_placeholder(field)) {
      throw ReadError({Fault::not_a_number, "expected a number, got " + excerpt(field)});
    }
    fill(field, index, Fault::missing_number);
    return static_cast<T>(*missing_);
  }

  /// Throws unless the option `missing` stands in for this field.
  void fill(std::string_view field, std::size_t index, Fault kind) {
    if (columns_[index].filled) return;
    ReadFault fault = fault_at(index, kind, "the value is missing, got " + excerpt(field));
    if (!missing_) throw ReadError(std::move(fault));
    findings_.filled.push_back(std::move(fault));
    columns_[index].filled = true;
  }

  void renumber(std::span<T> out, std::size_t position,
                const std::vector<std::size_t>& numbers) const {
    for (std::size_t i = position; i < out.size(); i += chosen_.size()) {
      out[i] = out[i] == no_label ? static_cast<T>(*missing_)
                                  : static_cast<T>(numbers[static_cast<std::size_t>(out[i])]);
    }
  }

  std::string name_of(std::size_t index) const {
    return index < structure_.names.size() ? structure_.names[index] : std::string();
  }

  ReadFault fault_at(std::size_t index, Fault kind, const std::string& problem) const {
    return {.kind = kind,
            .problem = problem,
            .line = rows_.line(),
            .column = index + 1,
            .column_name = name_of(index),
            .first_row = count_ == 0 && structure_.names.empty()};
  }

  [[noreturn]] void reject_width(std::size_t count) const {
    throw ReadError(fault_at(std::min(count, columns_.size()), Fault::row_width,
                             detail::join("a row must have ", columns_.size(),
                                          " fields as the others do, got ", count)));
  }

  const Lines& lines_;
  char delimiter_;
  Hashes hashes_;
  Rows rows_;
  const Structure& structure_;
  std::optional<double> missing_;
  NumberReader<T> numbers_;
  std::vector<std::size_t> chosen_;
  std::vector<Column> columns_;
  std::size_t count_ = 0;  ///< Of the rows above the present one.
  ReadFault first_doubt_;
  Findings findings_;
};

void check_marks(const ReadOptions& options) {
  const auto bad = [](const char* option, std::string_view allowed, char given) {
    return ReadError({.kind = ReadFault::Kind::bad_option,
                      .problem = detail::join("must be ", allowed, ", got ", excerpt({&given, 1})),
                      .option = option});
  };
  if (options.decimal && options.decimal != '.' && options.decimal != ',') {
    throw bad("decimal", "'.' or ','", *options.decimal);
  }
  if (options.delimiter && !can_delimit(*options.delimiter)) {
    throw bad(
        "delimiter",
        detail::join("a tab, a space or one of ", delimiters.substr(0, delimiters.find('\t'))),
        *options.delimiter);
  }
}

}  // namespace

template <class T>
Findings read_table(Source& source, const ReadOptions& options, const Select& select,
                    const detail::Allocate<T>& allocate) {
  check_marks(options);
  const std::unique_ptr<Source> decoder = decoder_for(source);
  Lines lines(decoder ? *decoder : source, options.limits);
  std::string last_skipped;
  while (lines.number() < options.skip_lines) {
    const std::optional<std::string_view> line = lines.next();
    if (!line) break;
    last_skipped = *line;
  }
  const Sample sample = take_sample(lines, options);
  const Structure structure = find_structure(sample, options);
  lines.skip_through(structure.top_line);
  Findings findings = TableReader<T>(lines, sample, structure, options, select).read(allocate);

  if (structure.takes_for_data(split_line(last_skipped, sample.delimiter, options.limits))) {
    findings.dropped_row = options.skip_lines;
  }
  if (const std::size_t count = options.header_rows.value_or(0);
      count > 1 && structure.takes_for_data(sample.rows[count - 1])) {
    findings.dropped_row = sample.rows[count - 1].line;
  }
  return findings;
}

template Findings read_table(Source&, const ReadOptions&, const Select&,
                             const detail::Allocate<float>&);
template Findings read_table(Source&, const ReadOptions&, const Select&,
                             const detail::Allocate<double>&);

}  // namespace tickgraph::formats::text
