#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cli/experiment/remedies.hpp"
#include "cli/yaml/value.hpp"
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

struct Rows {
  train::Array<> inputs;
  std::optional<train::Array<>> targets = {};  ///< Of windows, those at the end may have none.
};

/// How files become a model's inputs and targets. A run keeps it, so that later files are read as
/// the training set was.
class Recipe {
 public:
  struct Column {
    ColumnKey key;
    std::optional<Words> labels = {};
  };
  using Columns = std::vector<Column>;

  /// Targets that are `optional` may be absent from a file.
  enum class Targets : std::uint8_t { required, optional, ignored };

  /// The keys of an experiment's `data` that it reads.
  static Words keys();

  explicit Recipe(const yaml::Value& data, Purpose purpose = Purpose::train);

  /// Reads the training set, and settles the columns and their labels by it.
  Rows learn(const DataFiles& files, Targets targets = Targets::required);

  /// Reads another set.
  Rows read(const DataFiles& files, Targets targets) const;

  /// Throws if `missing` stood in for a target of these files.
  void refuse_filled_targets(const DataFiles& files) const;

  const Columns& inputs() const { return inputs_; }
  const Columns& targets() const { return targets_; }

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
  static Columns columns_in(const yaml::Value* list);
  static Columns settled(const train::Array<>& array, const std::vector<std::size_t>& positions);
  static yaml::Value to_value(const std::string& key, const Columns& columns);

  ReadOptions options_for(const DataFile& file, const Columns& chosen,
                          const Columns& declared) const;
  Culprit culprit_of(const std::string& message, const DataFile& file) const;
  train::Array<> read_columns(const DataFile& file, const Columns& chosen,
                              const Columns& declared) const;
  train::Array<> read_target_file(const DataFile& file) const;
  Recipe lenient() const;
  Rows read_files(const DataFiles& files, Targets targets) const;
  Rows read_table(const DataFile& file) const;
  bool has_targets(const DataFile& file) const;
  Rows learn_table(const DataFile& file);

  Purpose purpose_;
  ReadOptions options_;
  Columns inputs_;
  Columns targets_;
  std::optional<DataFile> training_targets_;
  std::optional<train::WindowOptions> window_;
  bool time_axis_ = false;
  std::optional<bool> classes_;
  Words class_names_;
};

}  // namespace tickgraph::cli
