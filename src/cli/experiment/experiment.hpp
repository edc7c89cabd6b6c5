#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cli/experiment/data_sets.hpp"
#include "cli/experiment/older_run.hpp"
#include "cli/model_file.hpp"
#include "tickgraph/train/trainer.hpp"

namespace tickgraph::cli {

class Layers;

/// All that an experiment's file describes, checked and ready for a trainer. It writes nothing.
struct Experiment {
  /// Reads the data and builds the model. Throws a Mistake for anything that is wrong.
  Experiment(yaml::Value given, const Warn& warn, const std::optional<OlderRun>& resumed);

  yaml::Value settings;  ///< With what was left to the program filled in.
  Recipe recipe;
  std::vector<DataSet> sets;
  Ends ends;
  bool classifies = false;

  std::optional<optim::Optimizer<>> optimizer;
  train::TrainerOptions<> options;
  train::Criterion best;
  std::vector<std::shared_ptr<train::Extension<>>> extensions;

  double reading_seconds = 0;
  double building_seconds = 0;

 private:
  void read_training();
  Var<> add_input(const Graph<>& graph, const std::vector<float>& stored);
  void add_model(Layers& layers, const Var<>& scaled, const std::vector<float>& stored);
  void add_loss(Layers& layers, const Var<>& compared);
  void check_untargeted(const Warn& warn) const;
  void check_classes();
  void choose_order();
  Words add_monitor(Layers& layers, const Var<>& compared);
};

/// The rows under the names of the model's inputs.
train::Data<> data_for(const Ends& ends, const Rows& rows);

/// The loss of an experiment that names none.
yaml::Value default_loss(const Var<>& output, bool classes);

/// A graph's input for targets like these.
Var<> add_target(const Var<>& output, const train::Array<>& targets);

}  // namespace tickgraph::cli
