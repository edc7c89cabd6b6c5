#include "formats/text/table.hpp"

#include <algorithm>

#include "formats/columns.hpp"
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
  TableReader(Lines& lines, char delimiter, Structure structure, const ReadOptions& options)
      : rows_(lines, delimiter),
        structure_(std::move(structure)),
        missing_(options.missing),
        numbers_(options.decimal, delimiter),
        chosen_(find_columns(options.columns, structure_.width(), structure_.names)),
        columns_(structure_.width()) {
    for (const Labels& labels : options.labels) {
      columns_[find_column(labels.column, structure_.width(), structure_.names)].labels =
          std::make_unique<LabelReader>(labels.words);
    }
    for (const std::size_t index : chosen_) {
      Column& column = columns_[index];
      column.wanted = true;
      if (!column.labels && structure_.holds_words[index]) {
        column.labels = std::make_unique<LabelReader>();
      }
    }
  }

  std::vector<ColumnInfo> read(const detail::Allocate<T>& allocate) {
    Blocks<T> values;
    while (rows_.next_row()) {
      read_row();
      for (const std::size_t index : chosen_) values.push_back(columns_[index].value);
    }
    if (numbers_.in_doubt()) {
      throw Error(first_doubt_, " may have a decimal mark or a separator of thousands; set the ",
                  "option decimal to '.' or ','");
    }
    const Shape shape{values.size() / chosen_.size(), chosen_.size()};
    const std::span<T> out(allocate(shape), values.size());
    values.move_to(out.data());

    std::vector<ColumnInfo> infos(chosen_.size());
    for (std::size_t position = 0; position < chosen_.size(); ++position) {
      const std::size_t index = chosen_[position];
      if (!structure_.names.empty()) infos[position].name = structure_.names[index];
      if (const auto& labels = columns_[index].labels) {
        infos[position].labels = labels->words();
        renumber(out, position, labels->final_numbers());
      }
    }
    return infos;
  }

 private:
  struct Column {
    bool wanted = false;
    T value{};  ///< In the present row.
    std::unique_ptr<LabelReader> labels;
  };

  /// Stands for a missing label until the labels are renumbered.
  static constexpr T no_label = -1;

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
      check_missing_allowed(field);
      return no_label;
    } catch (const Error& error) {
      throw Error(place(index), ": ", error.what(), advice_on_first_row());
    }
  }

  T read_number(std::string_view field, std::size_t index) {
    if (const std::optional<T> number = numbers_.read(field)) {
      if (numbers_.in_doubt() && first_doubt_.empty()) {
        first_doubt_ = detail::join(place(index), ": ", excerpt(field));
      }
      return *number;
    }
    if (kind_of(field) != Kind::missing && !is_placeholder(field)) {
      throw Error("expected a number, got ", excerpt(field),
                  "; the option columns leaves a column out, and labels reads one as classes");
    }
    check_missing_allowed(field);
    return static_cast<T>(*missing_);
  }

  void check_missing_allowed(std::string_view field) const {
    if (missing_) return;
    throw Error("the value is missing, got ", excerpt(field),
                "; the option missing gives a number to use instead");
  }

  void renumber(std::span<T> out, std::size_t position,
                const std::vector<std::size_t>& numbers) const {
    for (std::size_t i = position; i < out.size(); i += chosen_.size()) {
      out[i] = out[i] == no_label ? static_cast<T>(*missing_)
                                  : static_cast<T>(numbers[static_cast<std::size_t>(out[i])]);
    }
  }

  std::string place(std::size_t index) const {
    const bool named = !structure_.names.empty() && !structure_.names[index].empty();
    return detail::join("line ", rows_.line(), ", column ", index + 1, named ? " " : "",
                        named ? excerpt(structure_.names[index]) : "");
  }

  std::string_view advice_on_first_row() const {
    const bool in_question = rows_.line() == structure_.first_data_line && structure_.names.empty();
    return in_question ? "; if this line is not data, set header_rows or skip_lines" : "";
  }

  [[noreturn]] void reject_width(std::size_t count) const {
    throw Error("line ", rows_.line(), ", column ", std::min(count, columns_.size()) + 1,
                ": a row must have ", columns_.size(), " fields as the others do, got ", count,
                advice_on_first_row());
  }

  Rows rows_;
  Structure structure_;
  std::optional<double> missing_;
  NumberReader<T> numbers_;
  std::vector<std::size_t> chosen_;
  std::vector<Column> columns_;
  std::string first_doubt_;
};

void check_marks(const ReadOptions& options) {
  if (options.decimal && options.decimal != '.' && options.decimal != ',') {
    throw Error("the option decimal must be '.' or ',', got ", excerpt({&*options.decimal, 1}));
  }
  if (options.delimiter && !can_delimit(*options.delimiter)) {
    throw Error("the option delimiter must be a tab, a space or one of ",
                delimiters.substr(0, delimiters.find('\t')), ", got ",
                excerpt({&*options.delimiter, 1}));
  }
}

}  // namespace

template <class T>
std::vector<ColumnInfo> read_table(Source& source, const ReadOptions& options,
                                   const detail::Allocate<T>& allocate) {
  check_marks(options);
  const std::unique_ptr<Source> decoder = decoder_for(source);
  Lines lines(decoder ? *decoder : source, options.limits);
  lines.skip_through(options.skip_lines);
  const Sample sample = take_sample(lines, options);
  Structure structure = find_structure(sample, options);
  lines.skip_through(structure.first_data_line - 1);
  return TableReader<T>(lines, sample.delimiter, std::move(structure), options).read(allocate);
}

template std::vector<ColumnInfo> read_table(Source&, const ReadOptions&,
                                            const detail::Allocate<float>&);
template std::vector<ColumnInfo> read_table(Source&, const ReadOptions&,
                                            const detail::Allocate<double>&);

}  // namespace tickgraph::formats::text
