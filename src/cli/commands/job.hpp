#pragma once

#include "cli/commands/commands.hpp"
#include "cli/experiment/recipe.hpp"
#include "cli/model_file.hpp"
#include "tickgraph/train/monitor.hpp"

namespace tickgraph::cli {

ModelChoice model_choice(const Arguments& arguments);

/// Throws if the result would replace a file that the command reads, or one of any run.
void check_not_read(const Arguments& arguments);

/// Throws unless the result's name has one of these endings, or none.
void check_ending(const std::filesystem::path& result, const Words& endings);

/// A saved model, and data that fits it: what `predict` and `evaluate` start from.
struct Job {
  /// For predicting there are also windows whose targets lie beyond the recording.
  Job(const Arguments& arguments, Purpose purpose);

  bool has_run() const { return settings.find("model") != nullptr; }

  Model graph;
  Ends ends;
  yaml::Value settings;  ///< Of the model's run if it has one, with the flags in place of its own.
  Recipe recipe;
  std::vector<formats::RowPlace> empty_rows;  ///< Of the data's file. They are not in `rows`.
  Rows rows;
  bool classifies;
  train::EvaluateOptions options;
};

}  // namespace tickgraph::cli
