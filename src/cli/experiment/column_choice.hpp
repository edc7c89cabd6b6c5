#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/yaml/value.hpp"
#include "formats/columns.hpp"

namespace tickgraph::cli {

using Positions = std::vector<std::size_t>;

struct ChosenColumn {
  ColumnKey key;
  std::optional<Words> labels = {};
};

/// How many columns at the start of a table number or name its rows, as pandas and R write them:
/// under a header that gives them no name.
std::size_t row_number_columns(const formats::Heading& heading);

/// The columns of the inputs, or of the targets. It remembers what their indices meant in the
/// training set's file, so that in another file none is ever taken for another.
class ColumnChoice {
 public:
  /// From the list under `key` in an experiment's `data`, and what `record` wrote there.
  ColumnChoice(const yaml::Value& data, std::string key);

  /// Writes the list, and what it remembers, into `data`.
  void record(yaml::Value& data) const;

  const std::vector<ChosenColumn>& columns() const { return columns_; }
  bool empty() const { return columns_.empty(); }

  /// The names by which it knows its columns.
  std::set<std::string> names() const;

  /// Where the keys point, with no regard to any earlier file. Throws a ReadError if one is absent.
  Positions find(const formats::Heading& heading) const;

  /// Where the training set's columns are in another file. `names` are those of all columns that
  /// are chosen from it. Throws a ReadError if one is absent, or might be another.
  Positions follow(const formats::Heading& heading, const std::set<std::string>& names) const;

  /// Whether a run that remembers nothing of its files chose them.
  bool is_unrecorded() const { return unrecorded_; }

  /// Chooses these columns, by name where they have one of their own.
  void choose(const formats::Heading& heading, const Positions& positions);

  /// Remembers the training set's file. Other files may lack the columns in `optional`.
  void remember(const formats::Heading& heading, const Positions& optional);

  void set_labels(std::size_t index, const Words& words) { columns_[index].labels = words; }

 private:
  std::size_t by_name(const formats::Heading& heading, std::ptrdiff_t index) const;
  Positions by_position(const formats::Heading& heading) const;
  std::size_t position_in_training(std::ptrdiff_t index) const;

  std::string key_;
  std::vector<ChosenColumn> columns_;
  bool unrecorded_ = false;

  // Of the training set's file, if any column is chosen by index.
  std::size_t width_ = 0;
  Positions optional_;
  std::map<std::ptrdiff_t, std::string> headings_;  ///< Of those indices, if it had a header.
};

}  // namespace tickgraph::cli
