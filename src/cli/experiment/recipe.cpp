#include "cli/experiment/recipe.hpp"

#include <algorithm>
#include <numeric>

#include "formats/columns.hpp"
#include "formats/source.hpp"

namespace tickgraph::cli {
namespace {

using Array = train::Array<>;
using yaml::Value;

Words with_text_keys(Words keys) {
  keys.insert(keys.end(), {"delimiter", "decimal", "header_rows", "skip_lines", "missing"});
  return keys;
}

void read_character(const Value& map, const char* key, std::optional<char>& field) {
  const Value* value = map.find(key);
  if (value == nullptr) return;
  const bool is_tab = value->text() == "tab" || value->text() == "\\t";
  value->require(is_tab || value->text().size() == 1, "one character");
  field = is_tab ? '\t' : value->text()[0];
}

void read_text_keys(const Value& map, ReadOptions& options) {
  read_character(map, "delimiter", options.delimiter);
  read_character(map, "decimal", options.decimal);
  if (const Value* rows = map.find("header_rows")) options.header_rows = rows->count();
  if (const Value* missing = map.find("missing")) options.missing = missing->real();
  map.read("skip_lines", options.skip_lines);
}

DataFile data_file(const Value& value) {
  if (!value.is(Value::Kind::map)) return {value.text()};
  value.allow(with_text_keys({"file", "array"}));
  DataFile file{.path = value.at("file").text(), .text = value};
  value.read("array", file.array);
  return file;
}

std::vector<std::size_t> up_to(std::size_t first, std::size_t last) {
  std::vector<std::size_t> numbers(last - first);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

Array pick(const Array& table, const std::vector<std::size_t>& positions) {
  return table.pick({positions.begin(), positions.end()});
}

Words column_names(const Array& table) {
  Words names;
  for (const ColumnInfo& column : table.columns()) names.push_back(column.name);
  if (std::ranges::all_of(names, &std::string::empty)) names.clear();
  return names;
}

/// What is wrong when a file is read once more, or nothing. A pipe cannot be.
std::string fault_on_rereading(const DataFile& file, const ReadOptions& options) {
  try {
    if (std::filesystem::is_regular_file(file.path)) Array::read(file.path, options);
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

DataFiles DataFiles::of(const Value& set) {
  if (!set.is(Value::Kind::map)) return {data_file(set)};
  set.allow({"inputs", "targets"});
  DataFiles files{data_file(set.at("inputs"))};
  if (const Value* targets = set.find("targets")) files.targets = data_file(*targets);
  return files;
}

Words Recipe::keys() {
  return with_text_keys({"input_columns", "target_columns", "classes", "window"});
}

Recipe::Recipe(const Value& data, Purpose purpose)
    : purpose_(purpose),
      inputs_(columns_in(data.find("input_columns"))),
      targets_(columns_in(data.find("target_columns"))) {
  read_text_keys(data, options_);
  if (const Value* set = data.find("train")) {
    training_targets_ = DataFiles::of(*set).targets;
  }
  if (const Value* window = data.find("window")) {
    window->allow({"length", "stride", "horizon"});
    window_.emplace();
    window->read("length", window_->length, 1);
    window->read("stride", window_->stride, 1);
    window->read("horizon", window_->horizon);
    time_axis_ = window->find("length") != nullptr;
  }
  if (const Value* classes = data.find("classes")) {
    if (classes->is(Value::Kind::list)) class_names_ = classes->texts();
    classes_ = classes->is(Value::Kind::list) || classes->flag();
  }
}

Recipe::Columns Recipe::columns_in(const Value* list) {
  Columns columns;
  if (list == nullptr) return columns;
  for (const Value& item : list->items()) {
    const bool has_labels = item.is(Value::Kind::map);
    if (has_labels) item.allow({"column", "labels"});
    const Value& key = has_labels ? item.at("column") : item;
    const bool is_index = !key.quoted && parse_real(key.text());
    columns.push_back({is_index ? ColumnKey(key.integer()) : ColumnKey(key.text())});
    if (has_labels) columns.back().labels = item.at("labels").texts();
  }
  return columns;
}

ReadOptions Recipe::options_for(const DataFile& file, const Columns& chosen,
                                const Columns& declared) const {
  ReadOptions options = options_;
  read_text_keys(file.text, options);
  options.name = file.array;
  for (const Column& column : chosen) options.columns.push_back(column.key);
  for (const Column& column : declared) {
    if (column.labels) options.labels.push_back({column.key, *column.labels});
  }
  return options;
}

Culprit Recipe::culprit_of(const std::string& message, const DataFile& file) const {
  const auto have_it = [&](const Columns& columns) {
    return !columns.empty() &&
           fault_on_rereading(file, options_for(file, columns, columns)) == message;
  };
  const bool in_targets =
      blames_field(message) && !training_targets_ && have_it(targets_) && !have_it(inputs_);
  return in_targets ? Culprit::target_columns : Culprit::inputs;
}

Array Recipe::read_columns(const DataFile& file, const Columns& chosen,
                           const Columns& declared) const {
  const ReadOptions options = options_for(file, chosen, declared);
  try {
    return Array::read(file.path, options);
  } catch (const Error& error) {
    throw Error(with_own_remedies(error.what(), purpose_, culprit_of(error.what(), file)));
  }
}

Array Recipe::read_target_file(const DataFile& file) const {
  const ReadOptions options = options_for(file, targets_, targets_);
  try {
    return Array::read(file.path, options);
  } catch (const Error& error) {
    throw Error(with_own_remedies(error.what(), purpose_, Culprit::target_file));
  }
}

void Recipe::refuse_filled_targets(const DataFiles& files) const {
  if (!files.targets && (targets_.empty() || training_targets_)) return;
  const DataFile file = files.targets.value_or(files.inputs);
  ReadOptions options = options_for(file, targets_, targets_);
  if (!options.missing) return;
  options.missing.reset();
  const std::string fault = fault_on_rereading(file, options);
  if (!blames_missing_value(fault)) return;
  const Culprit culprit = files.targets ? Culprit::target_file : Culprit::target_columns;
  throw Error(with_own_remedies(fault, purpose_, culprit));
}

Rows Recipe::read_table(const DataFile& file) const {
  Columns both = inputs_;
  both.insert(both.end(), targets_.begin(), targets_.end());
  const Array table = read_columns(file, both, both);
  return {pick(table, up_to(0, inputs_.size())), pick(table, up_to(inputs_.size(), both.size()))};
}

/// A copy that takes any word for a target, and an empty field too.
Recipe Recipe::lenient() const {
  Recipe copy = *this;
  copy.options_.missing = 0;
  for (Column& column : copy.targets_) column.labels = Words();
  return copy;
}

bool Recipe::has_targets(const DataFile& file) const {
  try {
    lenient().read_table(file);
    return true;
  } catch (const Error&) {
    return false;
  }
}

Recipe::Columns Recipe::settled(const Array& array, const std::vector<std::size_t>& positions) {
  const Words names = column_names(array);
  Columns columns;
  for (const std::size_t position : positions) {
    const bool named = !names.empty() && !names[position].empty() &&
                       std::ranges::count(names, names[position]) == 1;
    columns.push_back({named ? ColumnKey(names[position]) : ColumnKey(position)});
  }
  return columns;
}

Rows Recipe::learn_table(const DataFile& file) {
  if (!inputs_.empty()) return read_table(file);
  const Array table = read_columns(file, {}, targets_);
  if (table.shape().rank() != 2) {
    throw Error(file.path.string(), ": columns need an array with two axes, got shape ",
                table.shape());
  }
  std::vector<ColumnKey> keys;
  for (const Column& column : targets_) keys.push_back(column.key);
  std::vector<std::size_t> targets;
  try {
    targets = formats::find_columns(keys, table.shape()[1], column_names(table));
  } catch (const Error& error) {
    throw Error(file.path.string(), ": ",
                with_own_remedies(error.what(), purpose_, Culprit::target_columns));
  }
  std::vector<std::size_t> inputs = up_to(0, table.shape()[1]);
  // The past of a target is an input of its forecast.
  if (!window_ || window_->horizon == 0) {
    for (const std::size_t target : targets) std::erase(inputs, target);
  }
  if (inputs.empty()) throw Error(file.path.string(), ": no column is left for the inputs");
  inputs_ = settled(table, inputs);
  targets_ = settled(table, targets);
  return {pick(table, inputs), pick(table, targets)};
}

Rows Recipe::learn(const DataFiles& files, Targets targets) {
  const bool one_table = !files.targets && !targets_.empty();
  const bool skips_targets = one_table && targets == Targets::ignored;
  if (skips_targets && inputs_.empty()) {
    Recipe scout = lenient();
    scout.learn_table(files.inputs);
    inputs_ = scout.inputs_;
  }
  Rows rows = one_table && !skips_targets ? learn_table(files.inputs) : read_files(files, targets);
  const auto settle = [](Columns& columns, const Array& array) {
    const std::vector<ColumnInfo>& found = array.columns();
    const bool has_words = std::ranges::any_of(found, [](auto& c) { return !c.labels.empty(); });
    if (columns.empty() && (has_words || !column_names(array).empty())) {
      columns = settled(array, up_to(0, found.size()));
    }
    for (std::size_t i = 0; i < std::min(found.size(), columns.size()); ++i) {
      if (!found[i].labels.empty()) columns[i].labels = found[i].labels;
    }
  };
  settle(inputs_, rows.inputs);
  if (rows.targets) settle(targets_, *rows.targets);
  return rows;
}

Rows Recipe::read(const DataFiles& files, Targets targets) const {
  const auto check_words = [](const Columns& columns, const Array& array, const DataFile& file) {
    for (std::size_t i = 0; i < array.columns().size(); ++i) {
      const ColumnInfo& found = array.columns()[i];
      if (found.labels.empty() || (i < columns.size() && columns[i].labels)) continue;
      throw Error(file.path.string(), ": a column must hold numbers, as in the training set, got ",
                  formats::excerpt(found.labels[0]),
                  found.name.empty() ? "" : " under " + formats::excerpt(found.name));
    }
  };
  Rows rows = read_files(files, targets);
  check_words(inputs_, rows.inputs, files.inputs);
  if (rows.targets) check_words(targets_, *rows.targets, files.targets.value_or(files.inputs));
  return rows;
}

Rows Recipe::read_files(const DataFiles& files, Targets targets) const {
  const std::string name = files.inputs.path.string();
  if (files.targets) {
    Rows rows{read_columns(files.inputs, inputs_, inputs_), read_target_file(*files.targets)};
    if (rows.inputs.rows() == rows.targets->rows()) return rows;
    throw Error(name, " has ", rows.inputs.rows(), " rows, but ", files.targets->path.string(),
                " has ", rows.targets->rows());
  }
  if (training_targets_ && targets == Targets::required) {
    throw Error(name, " needs a file of targets, as the training set has");
  }
  if (!training_targets_ && !targets_.empty() && targets != Targets::ignored) {
    try {
      return Recipe(*this).learn_table(files.inputs);
    } catch (const Error&) {
      if (targets == Targets::required || inputs_.empty() || has_targets(files.inputs)) throw;
    }
  }
  return {read_columns(files.inputs, inputs_, inputs_)};
}

Value Recipe::to_value(const std::string& key, const Columns& columns) {
  Value list = Value::of(key, Value::Kind::list, {});
  for (const Column& column : columns) {
    const auto* name = std::get_if<std::string>(&column.key.key);
    Value item = name != nullptr
                     ? Value::of("column", *name)
                     : Value::plain("column", std::to_string(std::get<0>(column.key.key)));
    if (column.labels) {
      item = Value::of({}, Value::Kind::map, {item, Value::of("labels", *column.labels)});
    }
    list.children.push_back(std::move(item));
  }
  return list;
}

void Recipe::record(Value& data) const {
  if (!inputs_.empty()) data.set(to_value("input_columns", inputs_));
  if (!targets_.empty()) data.set(to_value("target_columns", targets_));
}

Rows Recipe::cut(const Rows& rows, bool to_the_end) const {
  if (!window_) return rows;
  train::WindowOptions options = *window_;
  if (to_the_end) options.horizon = 0;
  Rows windows{rows.inputs.windows(options)};
  if (!time_axis_) {
    const Shape& shape = rows.inputs.shape();
    windows.inputs = windows.inputs.reshape(shape.axes(1, shape.rank()));
  }
  const bool forecasts_inputs = targets_.empty() && !training_targets_;
  const bool has_any = rows.inputs.rows() >= window_->length + window_->horizon;
  if (has_any && (rows.targets || forecasts_inputs)) {
    windows.targets = rows.targets.value_or(rows.inputs).targets(*window_);
  }
  return windows;
}

std::optional<bool> Recipe::classes() const {
  if (!classes_ && targets_.size() == 1 && targets_[0].labels) return true;
  return classes_;
}

std::string Recipe::class_name(std::size_t label) const {
  if (label < class_names_.size()) return class_names_[label];
  if (targets_.size() == 1 && targets_[0].labels && label < targets_[0].labels->size()) {
    return (*targets_[0].labels)[label];
  }
  return std::to_string(label);
}

}  // namespace tickgraph::cli
