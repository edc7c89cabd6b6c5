#include "cli/commands/job.hpp"

#include "cli/cores.hpp"
#include "cli/experiment/data_sets.hpp"
#include "cli/experiment/settings.hpp"
#include "cli/text.hpp"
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
      Value list = Value::of(key, Value::Kind::list, {});
      for (const std::string& word : words) {
        given.scalar = word;
        list.children.push_back(given);
      }
      given = with_labels_of(std::move(list), data.find(key));
    }
    const bool of_window = key == "length" || key == "stride" || key == "horizon";
    (of_window ? data.section("window") : data).set(given);
  }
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
  throw Error("the model takes rows of shape ", row, ", got ", given);
}

/// For a model without a run, nothing but the file says which number a word stands for.
Rows read_alone(const DataFiles& files, Job& job) {
  Rows rows = job.recipe.learn(files);
  for (const ColumnInfo& column : rows.inputs.columns()) {
    if (column.labels.empty()) continue;
    warn("the inputs " + formats::excerpts(column.labels) +
         " are numbered in this order, which may not be the model's");
  }
  if (!rows.targets) return rows;
  for (const ColumnInfo& column : rows.targets->columns()) {
    if (column.labels.empty() || column.labels.size() == job.ends.classes()) continue;
    throw Error("the labels ", formats::excerpts(column.labels),
                " cannot be matched to the model's ", job.ends.classes(),
                " classes; give numbers, or the folder of the model's run");
  }
  return rows;
}

Rows rows_for(const Arguments& arguments, Job& job, bool to_the_end) {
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
                                 : to_the_end         ? Recipe::Targets::optional
                                                      : Recipe::Targets::required;
  Rows rows = job.has_run() ? job.recipe.read(files, wanted) : read_alone(files, job);
  return formats::at_place(arguments.data, [&] {
    if (rows.inputs.shape().rank() == 1) rows.inputs = rows.inputs.reshape({1});
    rows = job.recipe.cut(rows, to_the_end);
    rows.inputs = fitted(rows.inputs, job.ends.input.shape());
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
  for (const std::string& source : {arguments.file, arguments.data, arguments.targets}) {
    std::error_code absent;
    if (!std::filesystem::equivalent(source, arguments.out, absent)) continue;
    throw Error("the result must not replace a file that is read, got ", arguments.out);
  }
}

Job::Job(const Arguments& arguments, bool to_the_end)
    : graph(load_model(model_choice(arguments))),
      ends(ends_of(graph, model_choice(arguments))),
      settings(settings_for(arguments)),
      recipe(settings.section("data")),
      rows(rows_for(arguments, *this, to_the_end)),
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
