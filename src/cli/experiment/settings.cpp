#include "cli/experiment/settings.hpp"

#include <algorithm>
#include <functional>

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
  const bool names_set = in_data && std::ranges::find(sets, value.key) != sets.end();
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
  if (name == "params" || name == "stop" || name == "training.checkpoint_every") return;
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

void check_resumable(Value settings, Value earlier) {
  change_paths(settings, &fs::path::filename);
  change_paths(earlier, &fs::path::filename);
  compare(settings, earlier, {});
}

}  // namespace tickgraph::cli
