#pragma once

#include <string>
#include <vector>

#include "cli/experiment/recipe.hpp"

namespace tickgraph::cli {

struct DataSet {
  std::string name;
  Rows rows;
  std::string filled_target = {};  ///< As in `Reading`.
};

/// The sets of an experiment's `data`, as the model takes them: train, then validation and test if
/// there are such. The recipe learns from the first. What it settles, and the files' checksums, are
/// written into `data`.
std::vector<DataSet> read_data_sets(yaml::Value& data, Recipe& recipe, Seed seed);

}  // namespace tickgraph::cli
