#include "cli/experiment/recipe.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "formats/arrays.hpp"
#include "formats/compression.hpp"
#include "formats/dtype.hpp"
#include "formats/text/numbers.hpp"

namespace tickgraph::cli {
namespace {

using Array = train::Array<>;
using formats::excerpt;
using formats::Heading;
using yaml::Value;

Words with_text_keys(Words keys) {
  keys.insert(keys.end(),
              {"delimiter", "decimal", "header_rows", "skip_lines", "comments", "missing"});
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
  if (const Value* comments = map.find("comments")) options.comments = comments->flag();
  if (const Value* missing = map.find("missing")) {
    missing->require(std::isfinite(static_cast<float>(missing->real())), "finite");
    options.missing = missing->real();
  }
  map.read("skip_lines", options.skip_lines);
}

DataFile data_file(const Value& value) {
  if (!value.is(Value::Kind::map)) return {value.text()};
  value.allow(with_text_keys({"file", "array"}));
  DataFile file{.path = value.at("file").text(), .text = value};
  value.read("array", file.array);
  return file;
}

/// Some adjacent columns of a table.
Array columns_of(const std::vector<float>& values, const Shape& shape, std::size_t first,
                 std::size_t count) {
  std::vector<float> part(shape[0] * count);
  for (std::size_t row = 0; row < shape[0]; ++row) {
    std::copy_n(values.data() + row * shape[1] + first, count, part.data() + row * count);
  }
  return {std::move(part), {shape[0], count}};
}

/// Whether a number stands where the training set had a name, as `header_rows` brings about in a
/// file without a header.
bool takes_row_for_names(const std::vector<ColumnInfo>& columns, const ColumnChoice& choice) {
  const std::set<std::string> names = choice.names();
  return !names.empty() && std::ranges::any_of(columns, [&](const ColumnInfo& column) {
    return formats::text::kind_of(column.name) == formats::text::Kind::number &&
           !names.contains(column.name);
  });
}

/// For a binary array, whose reader takes any value.
void check_finite(const DataFile& file, const std::vector<float>& values, const Shape& shape) {
  const auto bad = std::ranges::find_if(values, [](float value) { return !std::isfinite(value); });
  if (bad == values.end()) return;
  const std::size_t row =
      static_cast<std::size_t>(bad - values.begin()) / (values.size() / shape[0]);
  throw Error(file.path.string(), ": a number must be finite as a float, got ", *bad,
              " in the row of index ", row);
}

}  // namespace

/// Where the columns are in one file.
struct Recipe::Places {
  std::optional<Heading> heading;  ///< Nothing for a binary array that is read whole.
  Positions inputs;
  Positions targets;
  Culprit culprit = Culprit::inputs;  ///< For a fault that has no column.

  Culprit culprit_of(const ReadFault& fault) const {
    const bool of_target = fault.column > 0 && contains(targets, fault.column - 1) &&
                           !contains(inputs, fault.column - 1);
    return of_target && culprit == Culprit::inputs ? Culprit::target_columns : culprit;
  }
};

/// What one file gave.
struct Recipe::Sheet {
  Places places;
  formats::Findings findings;
  std::optional<Array> inputs;
  std::optional<Array> targets;
  unsigned long checksum = 0;
  std::string filled_target;
};

DataFiles DataFiles::of(const Value& set) {
  if (!set.is(Value::Kind::map)) return {data_file(set)};
  set.allow({"inputs", "targets"});
  DataFiles files{data_file(set.at("inputs"))};
  if (const Value* targets = set.find("targets")) files.targets = data_file(*targets);
  return files;
}

Words Recipe::keys() {
  return with_text_keys({"input_columns", "target_columns", "classes", "window", "found"});
}

Recipe::Recipe(const Value& data, Purpose purpose, Warn warn)
    : purpose_(purpose),
      warn_(warn ? std::move(warn) : [](const std::string& /*message*/) {}),
      inputs_(data, "input_columns"),
      targets_(data, "target_columns") {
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

std::vector<Recipe::Request> Recipe::requests_for(const DataFiles& files, Targets targets,
                                                  bool learns) const {
  if (files.targets) {
    return {{files.inputs, true, std::nullopt, learns},
            {*files.targets, false, Targets::required, learns}};
  }
  if (training_targets_ && targets == Targets::required) {
    throw Error(files.inputs.path.string(), " needs a file of targets, as the training set has");
  }
  const bool one_table = !training_targets_ && !targets_.empty();
  return {{files.inputs, true, one_table ? std::optional(targets) : std::nullopt, learns}};
}

/// The columns that are read if none are chosen: all but the row numbers and those `taken`.
Positions Recipe::usual_columns(const Request& request, const Heading& heading,
                                const Positions& taken) const {
  const std::size_t row_numbers = keeps_row_numbers_ ? 0 : row_number_columns(heading);
  const std::set<std::size_t> left_out(taken.begin(), taken.end());
  Positions positions;
  for (std::size_t position = 0; position < heading.width(); ++position) {
    if (left_out.contains(position)) continue;
    if (position >= row_numbers) {
      positions.push_back(position);
      continue;
    }
    warn_(detail::join(
        request.file.path.string(), ": column ", position + 1,
        " has no name, so it is left out as row numbers; to read it, list its index ", position,
        " in ", spelled(request.has_inputs ? "input_columns" : "target_columns", purpose_)));
  }
  if (positions.empty()) throw Error("no column is left for the inputs");
  return positions;
}

void Recipe::locate(const Request& request, const Heading& heading, Places& places) const {
  std::set<std::string> names = request.has_inputs ? inputs_.names() : std::set<std::string>();
  if (request.targets) names.merge(targets_.names());
  const auto find = [&](const ColumnChoice& choice) {
    return request.learns ? choice.find(heading) : choice.follow(heading, names);
  };
  places.heading = heading;
  if (!request.has_inputs) {
    places.targets = targets_.empty() ? usual_columns(request, heading, {}) : find(targets_);
    return;
  }
  if (!inputs_.empty()) places.inputs = find(inputs_);
  if (request.targets && (request.targets != Targets::ignored || inputs_.empty())) {
    try {
      places.targets = find(targets_);
    } catch (const ReadError&) {
      places.culprit = Culprit::target_columns;
      if (request.learns || request.targets == Targets::required || inputs_.empty()) throw;
      places.culprit = Culprit::inputs;
    }
  }
  // The past of a target is an input of its forecast.
  const Positions taken = forecasts() ? Positions() : places.targets;
  if (inputs_.empty()) places.inputs = usual_columns(request, heading, taken);
  if (request.targets == Targets::ignored) places.targets.clear();
  if (!forecasts()) check_overlap(request, places);
}

/// Deals with a target that is also an input.
void Recipe::check_overlap(const Request& request, Places& places) const {
  const std::set<std::size_t> inputs(places.inputs.begin(), places.inputs.end());
  const auto shared =
      std::ranges::find_if(places.targets, [&](std::size_t at) { return inputs.contains(at); });
  if (shared == places.targets.end()) return;
  if (request.learns && purpose_ == Purpose::train) {
    const Heading& heading = *places.heading;
    const std::string name = heading.is_named(*shared) ? excerpt(heading.names()[*shared])
                                                       : detail::join("of index ", *shared);
    warn_(detail::join(
        request.file.path.string(), ": the column ", name,
        " is in both target_columns and input_columns, so the model is given the answer"));
  }
  // An index such as -1 points at an input once the target's column is gone.
  const bool by_index = targets_.names().empty() && targets_.is_unrecorded();
  if (by_index && !request.learns && request.targets == Targets::optional) places.targets.clear();
}

Recipe::Sheet Recipe::read_sheet(const Request& request) const {
  Sheet sheet;
  Places& places = sheet.places;
  if (!request.has_inputs) places.culprit = Culprit::target_file;
  const auto occasion = [&](const ReadFault& fault) {
    return Occasion{purpose_, places.culprit_of(fault), !request.learns};
  };
  const auto select = [&](const Heading& heading) {
    locate(request, heading, places);
    std::vector<formats::ColumnRule> rules;
    const auto add = [&](const Positions& positions, const Columns& columns) {
      for (std::size_t i = 0; i < positions.size(); ++i) {
        rules.push_back({positions[i], columns.empty() ? std::nullopt : columns[i].labels,
                         !request.learns, true});
      }
    };
    add(places.inputs, inputs());
    add(places.targets, targets());
    return rules;
  };

  ReadOptions options = options_;
  read_text_keys(request.file.text, options);
  options.name = request.file.array;
  const bool needs_columns =
      (request.has_inputs && !inputs_.empty()) || (request.targets && !targets_.empty());
  std::vector<float> values;
  Shape shape;
  try {
    sheet.findings = formats::read_selected<float>(
        request.file.path, options, select, needs_columns, [&](const Shape& found) {
          if (found.rank() == 0) throw Error("there must be an axis of rows, got a single number");
          shape = found;
          values.resize(shape.size());
          return values.data();
        });
  } catch (const ReadError& error) {
    throw Error(with_remedies(error.fault(), occasion(error.fault())));
  }

  formats::Findings& findings = sheet.findings;
  if (findings.columns.empty()) check_finite(request.file, values, shape);
  if (takes_row_for_names(findings.columns, request.has_inputs ? inputs_ : targets_)) {
    findings.dropped_row = options.skip_lines + 1;
  }
  voice_doubts(request.file.path, findings, values, occasion({}), warn_);
  if (!options.header_rows)
    doubt_lack_of_header(request.file.path, findings, values, purpose_, warn_);
  const std::set<std::size_t> of_targets(places.targets.begin(), places.targets.end());
  for (ReadFault& fault : findings.filled) {
    if (!sheet.filled_target.empty() || !of_targets.contains(fault.column - 1)) continue;
    fault.file = request.file.path;
    const Culprit culprit = request.has_inputs ? Culprit::target_columns : Culprit::target_file;
    sheet.filled_target = with_remedies(fault, {purpose_, culprit, !request.learns});
  }

  sheet.checksum = formats::crc_of(formats::bytes_of<float>(values));
  if (request.has_inputs && !places.targets.empty()) {
    sheet.inputs = columns_of(values, shape, 0, places.inputs.size());
    sheet.targets = columns_of(values, shape, places.inputs.size(), places.targets.size());
  } else {
    (request.has_inputs ? sheet.inputs : sheet.targets) = Array(std::move(values), shape);
  }
  return sheet;
}

void Recipe::settle(const Request& request, const Sheet& sheet) {
  const Places& places = sheet.places;
  if (!places.heading) return;
  const Heading& heading = *places.heading;
  const std::vector<ColumnInfo>& found = sheet.findings.columns;
  const bool one_table = request.has_inputs && request.targets;
  const bool has_words =
      std::ranges::any_of(found, [](const ColumnInfo& column) { return !column.labels.empty(); });
  const bool chooses = (request.has_inputs ? inputs_ : targets_).empty() &&
                       (one_table || has_words || !heading.names().empty());
  const auto settle_on = [&](ColumnChoice& choice, const Positions& positions, std::size_t first,
                             const Positions& optional) {
    if (positions.empty()) return;
    if (chooses) choice.choose(heading, positions);
    choice.remember(heading, optional);
    for (std::size_t i = 0; i < choice.columns().size() && !found.empty(); ++i) {
      if (!found[first + i].labels.empty()) choice.set_labels(i, found[first + i].labels);
    }
  };
  std::set<std::size_t> only_targets(places.targets.begin(), places.targets.end());
  for (const std::size_t position : places.inputs) only_targets.erase(position);
  settle_on(inputs_, places.inputs, 0, {only_targets.begin(), only_targets.end()});
  settle_on(targets_, places.targets, places.inputs.size(), {});
}

Reading Recipe::joined(const DataFiles& files, const std::vector<Sheet>& sheets) {
  const Sheet& last = sheets.back();
  Reading reading{
      {*sheets[0].inputs, last.targets}, {}, sheets[0].findings.empty_rows, last.filled_target};
  for (const Sheet& sheet : sheets) reading.checksums.push_back(sheet.checksum);
  if (!files.targets) return reading;

  const std::string inputs = files.inputs.path.string();
  const std::string targets = files.targets->path.string();
  const std::size_t rows = reading.rows.inputs.rows();
  if (rows != last.targets->rows()) {
    throw Error(inputs, " has ", rows, " rows, but ", targets, " has ", last.targets->rows());
  }
  const auto& others = last.findings.empty_rows;
  const auto [one, other] =
      std::ranges::mismatch(reading.empty_rows, others, {}, &formats::RowPlace::rows_above,
                            &formats::RowPlace::rows_above);
  if (one != reading.empty_rows.end() && other != others.end() && !one->is_below_all &&
      !other->is_below_all) {
    throw Error("the rows of inputs and targets must pair up, but ", inputs,
                " has an empty one on line ", one->line, " and ", targets, " on line ",
                other->line);
  }
  return reading;
}

Reading Recipe::learn(const DataFiles& files, Targets targets) {
  std::vector<Sheet> sheets;
  for (const Request& request : requests_for(files, targets, true)) {
    settle(request, sheets.emplace_back(read_sheet(request)));
  }
  return joined(files, sheets);
}

Reading Recipe::read(const DataFiles& files, Targets targets) const {
  std::vector<Sheet> sheets;
  for (const Request& request : requests_for(files, targets, false))
    sheets.push_back(read_sheet(request));
  return joined(files, sheets);
}

void Recipe::record(Value& data) const {
  data.set({.kind = Value::Kind::map, .key = "found"});
  inputs_.record(data);
  targets_.record(data);
}

Rows Recipe::cut(const Rows& rows, bool to_the_end) const {
  if (!window_) return rows;
  train::WindowOptions options = *window_;
  if (to_the_end) options.horizon = 0;
  Rows windows{rows.inputs.windows(options)};
  if (!time_axis_) windows.inputs = windows.inputs.reshape(row_shape(rows.inputs.shape()));
  const bool forecasts_inputs = targets_.empty() && !training_targets_;
  const bool has_any = rows.inputs.rows() >= window_->length + window_->horizon;
  if (has_any && (rows.targets || forecasts_inputs)) {
    windows.targets = rows.targets.value_or(rows.inputs).targets(*window_);
  }
  return windows;
}

std::optional<bool> Recipe::classes() const {
  if (!classes_ && targets().size() == 1 && targets()[0].labels) return true;
  return classes_;
}

std::string Recipe::class_name(std::size_t label) const {
  if (label < class_names_.size()) return class_names_[label];
  if (targets().size() == 1 && targets()[0].labels && label < targets()[0].labels->size()) {
    return (*targets()[0].labels)[label];
  }
  return std::to_string(label);
}

}  // namespace tickgraph::cli
