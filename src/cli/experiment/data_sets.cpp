#include "cli/experiment/data_sets.hpp"

#include <utility>

namespace tickgraph::cli {
namespace {

using yaml::Value;

/// Takes the last `share` of the rows, or as many at random, out of `rows`.
Rows split_off(Rows& rows, double share, const train::SplitOptions& options) {
  const train::Data<> data{{"inputs", rows.inputs},
                           {"targets", rows.targets.value_or(rows.inputs)}};
  const auto rows_of = [&](const train::Data<>& part) {
    return rows.targets ? Rows{part["inputs"], part["targets"]} : Rows{part["inputs"]};
  };
  const auto [kept, taken] = data.split(1 - share, options);
  rows = rows_of(kept);
  return rows_of(taken);
}

/// Adds the parts that `split` names, in the order validation, test.
void split_training_set(const Value& data, bool is_recording, Seed seed,
                        std::vector<DataSet>& sets) {
  const Value& split = data.at("split");
  split.allow({"validation", "test", "shuffle"});
  train::SplitOptions options{.shuffle = !is_recording, .seed = seed};
  split.read("shuffle", options.shuffle);
  if (options.shuffle && is_recording) {
    split.at("shuffle").fail("a recording that is cut into windows must keep its order");
  }
  double left = 1;
  for (const char* name : {"test", "validation"}) {
    const Value* given = split.find(name);
    if (given == nullptr) continue;
    if (data.find(name) != nullptr) given->fail("the set '", name, "' has a file already");
    const double share = given->real();
    given->require(share > 0 && share < left, "a share above 0 that leaves rows to train on");
    Rows part = given->blame([&] { return split_off(sets[0].rows, share / left, options); });
    sets.insert(sets.begin() + 1, {name, std::move(part)});
    left -= share;
  }
}

void check_like(const train::Array<>& array, const train::Array<>& training, const char* what) {
  if (row_shape(array.shape()) == row_shape(training.shape())) return;
  throw Error("its ", what, " must have rows of shape ", row_shape(training.shape()),
              " as the training set's do, got ", row_shape(array.shape()));
}

Rows shaped(Rows rows, const Value& data, const Recipe& recipe) {
  if (rows.inputs.shape().rank() == 1) rows.inputs = rows.inputs.reshape({1});
  if (const Value* window = data.find("window")) {
    rows = window->blame([&] { return recipe.cut(rows); });
  }
  if (const Value* sizes = data.find("shape")) {
    sizes->blame([&] {
      Shape shape;
      for (const Value& size : sizes->items()) shape.push_back(size.count(1));
      rows.inputs = rows.inputs.reshape(shape);
    });
  }
  return rows;
}

}  // namespace

std::vector<DataSet> read_data_sets(Value& data, Recipe& recipe, Seed seed) {
  Value checksums = Value::of("checksums", Value::Kind::map, {});
  const auto set_of = [&](const std::string& name, const Reading& reading) {
    Words sums;
    for (const unsigned long sum : reading.checksums) sums.push_back(std::to_string(sum));
    checksums.set(Value::of(name, sums));
    return DataSet{name, reading.rows, reading.filled_target};
  };
  const Value& training = data.at("train");
  std::vector<DataSet> sets{
      set_of("train", training.blame([&] { return recipe.learn(DataFiles::of(training)); }))};
  if (data.find("split") != nullptr) {
    split_training_set(data, recipe.window().has_value(), seed, sets);
  }
  for (DataSet& set : sets) set.rows = shaped(set.rows, data, recipe);
  for (const std::string name : {"validation", "test"}) {
    const Value* given = data.find(name);
    if (given == nullptr) continue;
    given->blame([&] {
      const Rows& first = sets[0].rows;
      DataSet set = set_of(name, recipe.read(DataFiles::of(*given), Recipe::Targets::required));
      const Rows& rows = set.rows = shaped(set.rows, data, recipe);
      check_like(rows.inputs, first.inputs, "inputs");
      if (rows.targets && !first.targets)
        throw Error("the training set has no targets, but this has");
      if (rows.targets) check_like(*rows.targets, *first.targets, "targets");
      sets.insert(name == "test" ? sets.end() : sets.begin() + 1, std::move(set));
    });
  }
  recipe.record(data);
  data.section("found").set(std::move(checksums));
  return sets;
}

}  // namespace tickgraph::cli
