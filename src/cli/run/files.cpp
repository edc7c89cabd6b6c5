#include "cli/run/files.hpp"

#include <algorithm>
#include <array>

#include "tickgraph/train/folder.hpp"

namespace tickgraph::cli::run_files {
namespace {

namespace fs = std::filesystem;
using train::Folder;

bool is_place_in_run(const fs::path& folder, const fs::path& name) {
  constexpr std::array own_names{original,         resolved,           log,
                                 report,           Folder::checkpoint, Folder::metrics,
                                 Folder::complete, Folder::best_model, Folder::last_model};
  std::error_code absent;
  if (std::ranges::count(own_names, name) > 0) return fs::exists(folder / resolved, absent);
  const fs::path epoch = Folder::epoch_model(0);
  return name.extension() == epoch.extension() && fs::exists(folder / ".." / resolved, absent) &&
         fs::equivalent(folder, folder / ".." / epoch.parent_path(), absent);
}

}  // namespace

bool includes(const fs::path& path) {
  std::error_code absent;
  const fs::path target = fs::canonical(path, absent);
  return is_place_in_run("." / path.parent_path(), path.filename()) ||
         is_place_in_run(target.parent_path(), target.filename());
}

}  // namespace tickgraph::cli::run_files
