#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/experiment/column_choice.hpp"
#include "cli/experiment/doubts.hpp"
#include "tickgraph/train/data.hpp"

namespace tickgraph::cli {

/// A file, or one array of it.
struct DataFile {
  std::filesystem::path path = {};
  std::string array = {};
  yaml::Value text =
      {};  ///< Has the keys for text that this file alone needs, such as `delimiter`.
};

/// The files of one data set.
struct DataFiles {
  DataFile inputs = {};
  std::optional<DataFile> targets = {};

  static DataFiles of(const yaml::Value& set);
};

/// The shape of one row.
inline Shape row_shape(const Shape& shape) { return shape.axes(1, shape.rank()); }

struct Rows {
  train::Array<> inputs;
  std::optional<train::Array<>> targets = {};  ///< Of windows, those at the end may have none.
};

/// A data set as its files hold it, and what reading them showed.
struct Reading {
  Rows rows;
  std::vector<unsigned long> checksums = {};  ///< Of the values that were read, for each file.
  std::vector<formats::RowPlace> empty_rows = {};
  /// If `missing` stood in for a target: the message for a command that cannot accept that.
  std::string filled_target = {};
};

/// How files become a model's inputs and targets. A run keeps it, so that later files are read as
/// the training set was. Each file is read once.
class Recipe {
 public:
  using Column = ChosenColumn;
  using Columns = std::vector<Column>;

  /// Targets that are `optional` may be absent from a file.
  enum class Targets : std::uint8_t { required, optional, ignored };

  /// The keys of an experiment's `data` that it reads.
  static Words keys();

  explicit Recipe(const yaml::Value& data, Purpose purpose = Purpose::train, Warn warn = {});

  /// Makes row numbers an input like any other column, as they are in an `OlderRun`.
  void keep_row_numbers() { keeps_row_numbers_ = true; }

  /// Reads the training set, and settles the columns and their labels by it.
  Reading learn(const DataFiles& files, Targets targets = Targets::required);

  /// Reads another set.
  Reading read(const DataFiles& files, Targets targets) const;

  const Columns& inputs() const { return inputs_.columns(); }
  const Columns& targets() const { return targets_.columns(); }

  /// Writes what `learn` settled into `data`.
  void record(yaml::Value& data) const;

  /// The file of the training set's targets, if they have one of their own.
  const std::optional<DataFile>& training_targets() const { return training_targets_; }

  const std::optional<train::WindowOptions>& window() const { return window_; }

  /// Cuts a recording into windows, if the recipe has any. With `to_the_end`, also into those
  /// whose target lies beyond the recording.
  Rows cut(const Rows& rows, bool to_the_end = false) const;

  /// Whether the targets are classes, if the recipe says.
  std::optional<bool> classes() const;

  /// The list that the key `classes` gives, if any.
  const Words& class_names() const { return class_names_; }

  /// The word for a class, or else its number.
  std::string class_name(std::size_t label) const;

 private:
  /// What to read from one file.
  struct Request {
    DataFile file;
    bool has_inputs;                 ///< Otherwise it is a file of targets.
    std::optional<Targets> targets;  ///< Nothing if the targets are not in this file.
    bool learns;
  };
  struct Places;
  struct Sheet;

  std::vector<Request> requests_for(const DataFiles& files, Targets targets, bool learns) const;
  Positions usual_columns(const Request& request, const formats::Heading& heading,
                          const Positions& taken) const;
  void locate(const Request& request, const formats::Heading& heading, Places& places) const;
  void check_overlap(const Request& request, Places& places) const;
  Sheet read_sheet(const Request& request) const;
  void settle(const Request& request, const Sheet& sheet);
  static Reading joined(const DataFiles& files, const std::vector<Sheet>& sheets);
  bool forecasts() const { return window_ && window_->horizon > 0; }

  Purpose purpose_;
  Warn warn_;
  ReadOptions options_;
  ColumnChoice inputs_;
  ColumnChoice targets_;
  bool keeps_row_numbers_ = false;
  std::optional<DataFile> training_targets_;
  std::optional<train::WindowOptions> window_;
  bool time_axis_ = false;
  std::optional<bool> classes_;
  Words class_names_;
};

}  // namespace tickgraph::cli
