#include "cli/experiment/experiment.hpp"

#include <algorithm>
#include <cmath>

#include "cli/experiment/layers.hpp"
#include "cli/experiment/monitor.hpp"
#include "cli/experiment/optimizer.hpp"
#include "cli/experiment/settings.hpp"
#include "cli/run/stopwatch.hpp"
#include "formats/source.hpp"
#include "tickgraph/nn/operators.hpp"

namespace tickgraph::cli {
namespace {

using yaml::Value;

const Value& checked_data(const Value& settings) {
  const Value& data = settings.at("data");
  Words keys{"train", "validation", "test",        "split",
             "shape", "divide_by",  "standardize", "standardize_targets"};
  for (const std::string& key : Recipe::keys()) keys.push_back(key);
  data.allow(keys);
  settings.at("model");
  settings.at("stop");
  return data;
}

Shape with_free_batch(Shape shape) {
  shape[0] = any;
  return shape;
}

constexpr std::string_view no_targets =
    "the data has no targets; name their column with 'target_columns' in 'data'";

/// What this key of `data` asks to standardize by, if anything. `stored` comes before the array.
std::optional<train::Standardization<>> standardization(const Value& data, const char* key,
                                                        const train::Array<>& array,
                                                        const std::vector<float>& stored) {
  const Value* given = data.find(key);
  if (given == nullptr) return std::nullopt;
  const bool is_flag = parse_flag(given->text()).has_value();
  if (!is_flag) given->choice({"true", "false", "all", "elements"});
  if (is_flag && !given->flag()) return std::nullopt;
  const std::size_t per_feature = std::min<std::size_t>(1, array.shape().rank() - 1);
  const std::size_t axes = is_flag ? per_feature : given->text() == "all" ? 0 : any;
  auto fitted = given->blame([&] { return train::Standardization<>(array, {.axes = axes}); });
  // With another count, the run has other settings and will not be resumed.
  if (stored.size() != 2 * fitted.mean().size()) return fitted;
  const auto middle = stored.begin() + std::ssize(fitted.mean());
  return train::Standardization<>(fitted.shape(), {stored.begin(), middle}, {middle, stored.end()});
}

/// The member of a section, which gets this value if it has none.
const Value& or_default(Value& section, const Value& usual) {
  return section.find(usual.key) != nullptr ? section.at(usual.key) : section.set(usual);
}

Var<> only(const Layers::Vars& vars, const Value& section) {
  if (vars.size() != 1) section.fail("the last layer must give one output, got ", vars.size());
  return vars[0];
}

/// An output with other classes than the named ones would predict a class that does not exist, or
/// never one that does.
void check_class_count(const Words& names, const Ends& ends, const Value& blamed) {
  if (names.empty() || names.size() == ends.classes()) return;
  blamed.fail("the model's output must have a score for each of the ", names.size(), " classes ",
              formats::excerpts(names), ", got shape ", ends.output.shape(),
              "; change the last layer's units, or the list of classes or labels");
}

}  // namespace

Experiment::Experiment(Value given, const Warn& warn, const std::optional<OlderRun>& resumed)
    : settings(std::move(given)), recipe(checked_data(settings), Purpose::train, warn) {
  read_training();
  Stopwatch stopwatch;
  if (resumed) recipe.keep_row_numbers();
  sets = read_data_sets(settings.section("data"), recipe, options.seed);
  if (resumed) {
    // Checksums of today's data would vouch for what its weights may never have seen.
    settings.section("data").section("found").set({.key = "checksums"});
    warn("the run holds no checksums, so a change in its data goes unnoticed");
  }
  const OlderRun stored = resumed.value_or(OlderRun());
  reading_seconds = stopwatch.lap();

  const Graph<> graph({.seed = options.seed});
  const Rows& training = sets[0].rows;
  Layers layers(graph);
  const Var<> scaled = add_input(graph, stored.input_moments);
  layers.define("input", scaled);
  add_model(layers, scaled, stored.target_moments);
  if (training.targets) ends.target = add_target(ends.output, *training.targets);
  const Var<> compared = training.targets ? ends.target : scaled;
  layers.define("target", compared);
  add_loss(layers, compared);
  check_classes();
  if (!training.targets) check_untargeted(warn);
  const Words channels = add_monitor(layers, compared);
  choose_order();

  if (std::ranges::none_of(graph.parameters(), &Parameter<>::trainable)) {
    settings.at("model").fail("the model has no parameters to train");
  }
  const Flat<> flat = graph.flatten();
  const std::size_t steps = (training.inputs.rows() - 1) / options.batch_size + 1;
  optimizer = make_optimizer(or_default(settings, Value::plain("optimizer", "Adam")), flat, steps);
  options.stop = make_stop(settings.at("stop"), channels);
  extensions = make_extensions(settings.at("training"), channels);
  if (const Value* anneal = settings.at("training").find("anneal_momentum")) {
    const std::string rule = optimizer->state().rule;
    if (rule == "Adagrad" || rule == "AdaDelta") anneal->fail(rule, " has no momentum");
  }
  check_storable(settings);
  building_seconds = stopwatch.lap();
}

void Experiment::read_training() {
  Value& training = settings.section("training");
  training.allow({"batch_size", "seed", "order", "checkpoint_every", "keep_every_epoch",
                  "lower_rate_on_plateau", "anneal_momentum"});
  const auto count = [&](const char* key, std::size_t usual, std::size_t least) {
    return or_default(training, Value::plain(key, std::to_string(usual))).count(least);
  };
  options.batch_size = count("batch_size", options.batch_size, 1);
  options.seed = count("seed", 0, 0);
  options.checkpoint_every = count("checkpoint_every", options.checkpoint_every, 1);
}

Var<> Experiment::add_input(const Graph<>& graph, const std::vector<float>& stored) {
  const Value& data = settings.at("data");
  const train::Array<>& inputs = sets[0].rows.inputs;
  ends.input = graph.input("input", with_free_batch(inputs.shape()));
  const auto standardize = standardization(data, "standardize", inputs, stored);
  const Value* divisor = data.find("divide_by");
  if (divisor == nullptr) return standardize ? (*standardize)(ends.input) : ends.input;
  if (standardize) divisor->fail("'divide_by' has no effect beside 'standardize'");
  divisor->require(std::isnormal(static_cast<float>(divisor->real())), "finite, and not 0");
  return ends.input / divisor->real();
}

void Experiment::add_model(Layers& layers, const Var<>& scaled, const std::vector<float>& stored) {
  const Value& data = settings.at("data");
  const Value& model = settings.at("model");
  Var<> output = only(layers.add(model, {scaled}), model);
  if (output.shape().rank() == 0 || output.shape()[0] != any) {
    model.fail("the last layer must give a row for each sample, got shape ", output.shape());
  }
  const Rows& training = sets[0].rows;
  const auto standardize = standardization(data, "standardize_targets",
                                           training.targets.value_or(training.inputs), stored);
  if (standardize && (!training.targets || recipe.classes().value_or(false))) {
    data.at("standardize_targets").fail("only targets that are real numbers can be standardized");
  }
  if (standardize) output = model.blame([&] { return standardize->invert(output); });
  if (output == ends.input) model.fail("the last layer must not be the input itself");
  ends.output = output.named("output");
  layers.define("output", output);
}

void Experiment::add_loss(Layers& layers, const Var<>& compared) {
  Value usual = default_loss(ends.output, recipe.classes().value_or(ends.has_labels()));
  usual.place = settings.at("model").place + " (with the default loss)";
  const Value& section = or_default(settings, usual);
  try {
    ends.loss = only(layers.add(section, {ends.output, compared}), section);
  } catch (const yaml::Mistake& mistake) {
    if (ends.target || ends.output.shape() == compared.shape()) throw;
    throw yaml::Mistake(mistake.what(), ". The output is compared with the input, since ",
                        no_targets);
  }
  if (ends.loss.shape().size() != 1) {
    section.fail("the loss must be one number, got shape ", ends.loss.shape());
  }
  ends.loss.named("loss");
}

/// An output with the input's shape makes a classifier without targets pass for an autoencoder.
void Experiment::check_untargeted(const Warn& warn) const {
  const auto has_words = [](const Recipe::Column& column) { return column.labels.has_value(); };
  if (!ends.classifies() && std::ranges::none_of(recipe.inputs(), has_words)) return;
  warn(detail::join("the model learns to give its own input, since ", no_targets));
}

void Experiment::check_classes() {
  classifies = recipe.classes().value_or(ends.target && ends.classifies());
  Value& data = settings.section("data");
  const Value& classes = or_default(data, Value::plain("classes", classifies ? "true" : "false"));
  if (!classifies) return;
  if (!ends.target) classes.fail("classes need targets, and ", no_targets);
  for (const DataSet& set : sets) {
    if (!set.filled_target.empty()) data.at(set.name).fail(set.filled_target);
  }
  check_class_count(recipe.class_names(), ends, classes);
  if (recipe.targets().size() == 1) {
    check_class_count(recipe.targets()[0].labels.value_or(Words()), ends, settings.at("model"));
  }
  const Shape row = row_shape(ends.output.shape());
  const std::size_t predictions = row.rank() == 0 ? 1 : row.size() / row.back();
  settings.at("model").blame([&] {
    for (const DataSet& set : sets) {
      const train::Array<>& targets = *set.rows.targets;
      for (std::size_t i = 0; i < targets.rows(); ++i) ends.true_classes(targets[i], predictions);
    }
  });
}

void Experiment::choose_order() {
  const bool delays = has_delays(ends.input.graph());
  const Value& order = or_default(settings.section("training"),
                                  Value::plain("order", delays ? "streams" : "shuffled"));
  const std::string& chosen = order.choice({"shuffled", "sequential", "streams"});
  order.require(!delays || chosen == "streams", "streams for a model with delays outside a Scan");
  options.order = chosen == "shuffled"     ? train::Order::shuffled
                  : chosen == "sequential" ? train::Order::sequential
                                           : train::Order::streams;
  const Value* split = settings.at("data").find("split");
  bool shuffled = split != nullptr && !recipe.window();
  if (split != nullptr) split->read("shuffle", shuffled);
  if (shuffled && chosen == "streams") {
    split->fail("streams must keep their order, so the split needs `shuffle: false`");
  }
}

Words Experiment::add_monitor(Layers& layers, const Var<>& compared) {
  Value& monitor = settings.section("monitor");
  monitor.allow({"sets", "channels", "best"});
  Words measured{"loss"};
  const Words usual_channels = classifies ? Words{"accuracy"} : Words{};
  for (const Value& item : or_default(monitor, Value::of("channels", usual_channels)).items()) {
    if (item.is(Value::Kind::map)) layers.add(item, {ends.output, compared});
    const Value& name = channel_name(item);
    if (contains(measured, name.text())) continue;
    measured.push_back(name.text());
    options.channels.push_back(make_channel(name, ends));
  }

  Words names;
  for (const DataSet& set : sets) names.push_back(set.name);
  const Words usual_sets(names.begin() + (names.size() > 1 ? 1 : 0), names.end());
  Words channels;
  for (const Value& item : or_default(monitor, Value::of("sets", usual_sets)).items()) {
    const DataSet& set = *std::ranges::find(sets, item.choice(names), &DataSet::name);
    if (contains(channels, set.name + ".loss")) continue;
    options.monitored.push_back({set.name, data_for(ends, set.rows)});
    for (const std::string& channel : measured) channels.push_back(set.name + '.' + channel);
  }
  channels.insert(channels.end(), {"batch_loss", "learning_rate", "seconds"});

  // Never the test set, whose figures would then flatter the model.
  const Words preferred{"validation.loss", "train.loss", "batch_loss"};
  const std::string& usual_best = *std::ranges::find_first_of(preferred, channels);
  best = make_criterion(or_default(monitor, Value::plain("best", usual_best)), channels);
  return channels;
}

train::Data<> data_for(const Ends& ends, const Rows& rows) {
  if (!ends.target || !rows.targets) return {{ends.input.name(), rows.inputs}};
  return {{ends.input.name(), rows.inputs}, {ends.target.name(), *rows.targets}};
}

Value default_loss(const Var<>& output, bool classes) {
  const bool one_score = row_shape(output.shape()).size() == 1;
  return Value::plain("loss", !classes ? "MSE" : one_score ? "BinaryCrossEntropy" : "CrossEntropy");
}

Var<> add_target(const Var<>& output, const train::Array<>& targets) {
  Shape shape = with_free_batch(targets.shape());
  if (row_shape(shape).size() == 1) {
    shape = row_shape(output.shape()).size() == 1 ? output.shape() : Shape{any};
  }
  return output.graph().input("target", shape);
}

}  // namespace tickgraph::cli
