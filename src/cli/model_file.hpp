#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tickgraph/formats/onnx.hpp"
#include "tickgraph/graph/graph.hpp"

namespace tickgraph::cli {

/// A model as a user names it.
struct ModelChoice {
  std::filesystem::path path = {};  ///< A model's file, or a run's folder.
  std::string epoch = {};           ///< Of a run: "best", "last" or a number.
  std::string input = {};           ///< The names of Vars, where the graph leaves a choice.
  std::string output = {};
  OnnxOptions onnx = {};
};

/// A graph, with its inputs and outputs if its file lists them, as ONNX does.
using Model = OnnxGraph<>;

bool is_onnx(const std::filesystem::path& path);

/// Every command loads its model through this.
Model load_model(const ModelChoice& choice);

/// The folder of the run that the model belongs to, if any.
std::optional<std::filesystem::path> run_of(const ModelChoice& choice);

/// Where data enters and leaves a model. The last two may be empty.
struct Ends {
  Var<> input = {};
  Var<> output = {};
  Var<> target = {};
  Var<> loss = {};

  /// Whether the loss is one for classes.
  bool classifies() const;

  /// Whether the target lacks the last axis of the output, so that it can only hold labels.
  bool has_labels() const { return target && target.shape().rank() < output.shape().rank(); }

  /// The number of classes that the output tells apart.
  std::size_t classes() const;

  /// A lone score above this stands for class 1.
  double threshold() const;

  /// The class that each row of scores stands for.
  std::vector<std::size_t> predicted(std::span<const float> scores) const;

  /// The labels that a cross-entropy of the output ignores.
  std::vector<std::int64_t> ignored_labels() const;

  /// The classes of one row's targets, which are labels or one-hot. An ignored label stays as it
  /// is.
  std::vector<std::int64_t> true_classes(std::span<const float> targets,
                                         std::size_t predictions) const;
};

/// The Vars that the choice names, else those named as these members, else the first output that
/// the file lists, else the only that fit.
Ends ends_of(const Model& graph, const ModelChoice& choice);

bool has_loss(const Graph<>& graph);
bool has_delays(const Graph<>& graph);

/// The names of all Vars that have one.
std::vector<std::string> var_names(const Graph<>& graph);

}  // namespace tickgraph::cli
