#include "cli/commands/job.hpp"

#include <algorithm>

#include "cli/commands/column_flags.hpp"
#include "cli/cores.hpp"
#include "cli/experiment/settings.hpp"
#include "cli/run/files.hpp"
#include "cli/text.hpp"
#include "core/text.hpp"
#include "formats/source.hpp"
#include "tickgraph/transform/node.hpp"

namespace tickgraph::cli {
namespace {

using yaml::Value;

/// Columns that take the place of a run's keep the numbers of its labels.
Value with_labels_of(Value columns, const Value* earlier) {
  if (earlier == nullptr) return columns;
  const std::vector<Value> known = earlier->items();
  for (std::size_t i = 0; i < std::min(known.size(), columns.children.size()); ++i) {
    if (!known[i].is(Value::Kind::map)) continue;
    Value& column = columns.children[i];
    column.key = "column";
    column = Value::of({}, Value::Kind::map, {column, known[i].at("labels")});
  }
  return columns;
}

Value settings_for(const Arguments& arguments) {
  const auto run = run_of(model_choice(arguments));
  Value settings = run ? settings_of_run(*run) : Value();
  Value& data = settings.section("data");
  for (const auto& [key, words] : arguments.recipe) {
    if (words.empty()) continue;
    Value given = Value::plain(key, words.back());
    given.place = "the command line";
    if (key.ends_with("_columns")) {
      given = with_labels_of(columns_from_flag(key, words), data.find(key));
      // They are meant as they stand, whatever the training set's file was like.
      data.section("found").set(Value::of(key, Value::Kind::map, {}));
    }
    const bool of_window = key == "length" || key == "stride" || key == "horizon";
    (of_window ? data.section("window") : data).set(given);
  }
  for (const std::string& assignment : arguments.labels) set_labels(data, assignment);
  // Columns that the command line names are in the one file, whatever the run's were in.
  if (data.find("train") != nullptr && !arguments.recipe.at("target_columns").empty()) {
    data.set({.key = "train"});
  }
  return settings;
}

/// Rows with as many numbers as the input takes get its axes, unless they have as many of their
/// own.
train::Array<> fitted(const train::Array<>& inputs, const Shape& wanted) {
  if (wanted.rank() == 0) throw Error("the model's input has no axis for the rows");
  const Shape row = row_shape(wanted);
  const Shape given = row_shape(inputs.shape());
  if (row.matches(given)) return inputs;
  if (row.rank() != given.rank() && row.size() == given.size()) return inputs.reshape(row);
  throw Error("the model takes rows of shape ", row, ", got ", given,
              given.rank() == 1 ? "; --input-columns chooses the columns to read" : "");
}

/// Without a run, only the flags say which number a word stands for. `given` is the recipe before
/// it learned from the file.
void check_numbering(const Recipe& given, const Job& job) {
  const auto is_guess = [](const Recipe::Columns& before, const Recipe::Columns& after,
                           std::size_t i) {
    return after[i].labels && (i >= before.size() || !before[i].labels);
  };
  const Recipe::Columns& inputs = job.recipe.inputs();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!is_guess(given.inputs(), inputs, i)) continue;
    const std::string name = column_word(inputs[i].key);
    throw Error("the column ", formats::excerpt(name), " holds words such as ",
                formats::excerpt(inputs[i].labels->front()),
                ", and a model's file does not say which numbers they had in training; give the "
                "run's folder as the model, or give --input-columns and --labels ",
                formats::excerpt(name + "=WORD,WORD,..."),
                " with all words in the order that `tickgraph convert` prints for the run");
  }
  const Recipe::Columns& targets = job.recipe.targets();
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (!targets[i].labels) continue;
    const std::string words = formats::excerpts(*targets[i].labels);
    if (targets[i].labels->size() != job.ends.classes()) {
      throw Error("the labels ", words, " cannot be matched to the model's ", job.ends.classes(),
                  " classes; list them all in --labels, or give the folder of the model's run");
    }
    if (!is_guess(given.targets(), targets, i)) continue;
    warn(detail::join("the model's classes are taken to be ", words,
                      " in this order; --labels gives another"));
  }
}

Rows rows_for(const Arguments& arguments, Job& job, Purpose purpose) {
  const bool predicts = purpose == Purpose::predict;
  if (producer(job.ends.input).type() != "input") {
    throw Error("--input must name an input of the model, got ", formats::excerpt(arguments.input));
  }
  DataFiles files{{arguments.data, arguments.array}};
  if (!arguments.targets.empty() || !arguments.target_array.empty()) {
    files.targets = {arguments.targets.empty() ? arguments.data : arguments.targets,
                     arguments.target_array};
    files.targets->text = job.recipe.training_targets().value_or(DataFile()).text;
  }
  const Recipe::Targets wanted = arguments.no_targets ? Recipe::Targets::ignored
                                 : predicts           ? Recipe::Targets::optional
                                                      : Recipe::Targets::required;
  const Recipe given = job.recipe;
  const Reading reading =
      job.has_run() ? job.recipe.read(files, wanted) : job.recipe.learn(files, wanted);
  Rows rows = reading.rows;
  job.empty_rows = reading.empty_rows;
  const bool one_for_many = rows.targets && row_shape(rows.targets->shape()).size() == 1 &&
                            row_shape(job.ends.output.shape()).size() != 1;
  const bool has_classes = job.recipe.classes().value_or(job.ends.classifies() || one_for_many);
  if (!reading.filled_target.empty() && (predicts || has_classes))
    throw Error(reading.filled_target);
  return formats::at_place(arguments.data, [&] {
    if (rows.inputs.shape().rank() == 1) rows.inputs = rows.inputs.reshape({1});
    rows = job.recipe.cut(rows, predicts);
    rows.inputs = fitted(rows.inputs, job.ends.input.shape());
    if (!job.has_run()) check_numbering(given, job);
    if (arguments.no_targets) rows.targets.reset();
    return rows;
  });
}

}  // namespace

ModelChoice model_choice(const Arguments& arguments) {
  ModelChoice choice{arguments.file, arguments.epoch, arguments.input, arguments.output};
  choice.onnx.streaming = arguments.streaming;
  for (const std::string& assignment : arguments.sizes) {
    const std::size_t sign = assignment.rfind('=');
    if (sign == std::string::npos) {
      throw Error("--size takes name=number, got ", formats::excerpt(assignment));
    }
    Value size = Value::plain(assignment.substr(0, sign), assignment.substr(sign + 1));
    size.place = "--size";
    choice.onnx.sizes[size.key] = size.count(1);
  }
  return choice;
}

void check_not_read(const Arguments& arguments) {
  for (const std::string& source :
       {arguments.file, arguments.data, arguments.targets, arguments.compare}) {
    std::error_code absent;
    if (!std::filesystem::equivalent(source, arguments.out, absent)) continue;
    throw Error("the result must not replace a file that is read, got ", arguments.out);
  }
  if (run_files::includes(arguments.out)) {
    throw Error("the result must not take the place of a run's own file, got ", arguments.out);
  }
}

void check_ending(const std::filesystem::path& result, const Words& endings) {
  const std::string ending = result.extension().string();
  if (ending.empty() || contains(endings, ending)) return;
  throw Error("the ending of --out must be one of ", detail::listed(endings), ", got ",
              formats::excerpt(ending));
}

Job::Job(const Arguments& arguments, Purpose purpose)
    : graph(load_model(model_choice(arguments))),
      ends(ends_of(graph, model_choice(arguments))),
      settings(settings_for(arguments)),
      recipe(settings.section("data"), purpose, warn),
      rows(rows_for(arguments, *this, purpose)),
      classifies(recipe.classes().value_or(ends.classifies())) {
  use_threads(arguments.threads);
  // What the run says of classes is about its own output, and no other Var.
  const bool other_output = !arguments.output.empty() && arguments.output != "output";
  if (other_output && has_run() && arguments.recipe.at("classes").empty()) {
    classifies = false;
  }
  if (has_delays(graph)) options = {.batch_size = 1, .order = train::Order::streams};
  if (ends.input.shape()[0] != any) options.batch_size = ends.input.shape()[0];
  if (arguments.batch_size > 0) options.batch_size = arguments.batch_size;
}

}  // namespace tickgraph::cli
