#include "cli/experiment/settings.hpp"

#include <functional>

#include "cli/experiment/recipe.hpp"
#include "cli/run/files.hpp"
#include "cli/yaml/file.hpp"
#include "cli/yaml/parameters.hpp"
#include "formats/source.hpp"

namespace tickgraph::cli {
namespace {

namespace fs = std::filesystem;
using yaml::Value;
using PathChange = std::function<fs::path(const fs::path&)>;

/// `file` is a path anywhere, and in `data` so is what names a set or a part of one.
void change_paths(Value& value, const PathChange& change, bool in_data = false) {
  const Words sets{"train", "validation", "test", "inputs", "targets"};
  const bool names_set = in_data && contains(sets, value.key);
  if (value.is(Value::Kind::scalar) && (names_set || value.key == "file")) {
    value.scalar = change(value.scalar).string();
  }
  for (Value& child : value.children) {
    if (child.key != "params") change_paths(child, change, names_set || value.key == "data");
  }
}

bool same_scalar(const std::string& a, const std::string& b) {
  return a == b || (parse_real(a) && parse_real(a) == parse_real(b));
}

[[noreturn]] void refuse(const Value& now, const std::string& name, const std::string& change) {
  now.fail("the run cannot be resumed, since '", name, "' ", change,
           "; start another, or use --overwrite");
}

void compare(const Value& now, const Value& then, const std::string& name) {
  // The checksums show whether `comments` has changed what is read.
  for (const char* free :
       {"params", "stop", "training.checkpoint_every", "data.found", "data.comments"}) {
    if (name == free) return;
  }
  if (now.kind != then.kind ||
      (now.is(Value::Kind::list) && now.children.size() != then.children.size())) {
    refuse(now, name, "has changed");
  }
  if (!same_scalar(now.scalar, then.scalar)) {
    refuse(now, name,
           "was " + formats::excerpt(then.scalar) + " and is " + formats::excerpt(now.scalar));
  }
  if (now.is(Value::Kind::list)) {
    for (std::size_t i = 0; i < now.children.size(); ++i) {
      compare(now.children[i], then.children[i], name);
    }
    return;
  }
  const Value absent{.place = now.place};
  for (const Value* side : {&now, &then}) {
    for (const Value& member : side->children) {
      const Value* a = now.find(member.key);
      const Value* b = then.find(member.key);
      if (side == &then && a != nullptr) continue;
      compare(a != nullptr ? *a : absent, b != nullptr ? *b : absent,
              name.empty() ? member.key : name + '.' + member.key);
    }
  }
}

void compare_data(const Value& now, const Value& then) {
  const Value* sums = checksums_in(now);
  const Value* earlier = checksums_in(then);
  if (sums == nullptr || earlier == nullptr) return;
  for (const Value& set : sums->members()) {
    const Words before = earlier->at(set.key).texts();
    if (before == set.texts()) continue;
    const DataFiles files = DataFiles::of(now.at(set.key));
    const bool in_targets = files.targets && !before.empty() && before[0] == set.texts()[0];
    refuse(now.at(set.key), (in_targets ? *files.targets : files.inputs).path.string(),
           "gives other values than the run has read from it");
  }
}

Value without_columns(Value settings) {
  for (const char* key : {"input_columns", "target_columns"})
    settings.section("data").set({.key = key});
  return settings;
}

std::size_t count_values(const Value& value) {
  std::size_t count = 1;
  for (const Value& child : value.children) count += count_values(child);
  return count;
}

/// What makes the settings long: the column with the most words, or else the count of columns.
std::string longest_list(const Value& data) {
  const Recipe recipe(data);
  std::size_t most = recipe.inputs().size() + recipe.targets().size();
  std::string cause = detail::join("there are ", most,
                                   " columns; give the inputs and the targets a .npy file each");
  for (const Recipe::Columns* columns : {&recipe.inputs(), &recipe.targets()}) {
    for (const Recipe::Column& column : *columns) {
      if (!column.labels || column.labels->size() <= most) continue;
      most = column.labels->size();
      const auto* name = std::get_if<std::string>(&column.key.key);
      cause = detail::join("the column ",
                           name != nullptr ? formats::excerpt(*name)
                                           : detail::join("of index ", std::get<0>(column.key.key)),
                           " has ", most, " different words; leave it out with input_columns");
    }
  }
  return cause;
}

}  // namespace

Value read_settings(std::string_view bytes, const fs::path& file, const Words& assignments) {
  const Value written = yaml::parse(bytes, file.string());
  written.allow({"params", "data", "model", "loss", "optimizer", "training", "monitor", "stop"});
  Value settings = yaml::substitute(written, assignments);
  const fs::path folder = fs::weakly_canonical(fs::absolute(file).parent_path());
  change_paths(settings, [&](const fs::path& path) { return folder / path; });
  return settings;
}

Value settings_of_run(const fs::path& folder) {
  const fs::path file = folder / run_files::resolved;
  if (!fs::exists(file)) {
    throw Error(folder.string(), ": expected the folder of a run, with ", run_files::resolved);
  }
  return read_settings(yaml::read_bytes(file), file, {});
}

const Value* checksums_in(const Value& data) {
  const Value* found = data.find("found");
  return found != nullptr ? found->find("checksums") : nullptr;
}

void check_storable(const Value& settings) {
  const Value& data = settings.at("data");
  const std::string text = yaml::to_text(yaml::escaped(settings));
  if (text.size() > yaml::most_bytes || count_values(settings) > yaml::most_values) {
    data.fail("a run's settings must not exceed ", yaml::most_bytes, " bytes or ",
              yaml::most_values, " values, but ", longest_list(data));
  }
  yaml::check_read_back(settings, yaml::substitute(yaml::parse(text, run_files::resolved), {}));
}

void check_resumable(Value settings, Value earlier) {
  change_paths(settings, &fs::path::filename);
  change_paths(earlier, &fs::path::filename);
  // The columns come last, since a change in the data can change their labels too.
  compare(without_columns(settings), without_columns(earlier), {});
  compare_data(settings.at("data"), earlier.at("data"));
  compare(settings, earlier, {});
}

}  // namespace tickgraph::cli
