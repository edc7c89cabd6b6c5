#include "tickgraph/train/folder.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <string>
#include <vector>

#include "formats/atomic_file.hpp"
#include "formats/descriptor.hpp"
#include "formats/source.hpp"
#include "optim/ranks.hpp"

namespace tickgraph::train {
namespace {

namespace fs = std::filesystem;

/// It also marks the folder as a run's. The lock on it ends with its process, so none is ever
/// stale.
constexpr auto lock_name = ".tickgraph.lock";
constexpr auto backups_name = "backups";

/// Runs `work`, and makes any failure an Error that names the folder.
template <class Work>
void in_folder(const fs::path& path, const Work& work) {
  formats::at_place(path.string(), [&] {
    try {
      work();
    } catch (const fs::filesystem_error& error) {
      throw Error("cannot use it as a run's folder: ", error.code().message());
    }
  });
}

/// What a kill left of a file that was being replaced.
bool is_leftover(const fs::path& path) {
  return path.filename().string().starts_with(".tickgraph-") && path.extension() == ".tmp";
}

/// All that belongs to the present run, or to somebody else.
std::vector<fs::path> contents_of(const fs::path& folder) {
  std::vector<fs::path> contents;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename().string();
    if (name == lock_name || name == backups_name || is_leftover(entry.path())) continue;
    if (name != "lost+found" && name != ".DS_Store") contents.push_back(entry.path());
  }
  return contents;
}

void refuse_foreign(const fs::path& folder) {
  const std::vector<fs::path> contents = contents_of(folder);
  if (contents.empty() || fs::exists(folder / lock_name)) return;
  if (fs::exists(folder / Folder::checkpoint) && fs::exists(folder / Folder::metrics)) return;
  throw Error("a run needs a folder of its own, but this one holds other files, such as ",
              formats::excerpt(contents[0].filename().string()));
}

std::shared_ptr<const void> lock_folder(const fs::path& folder) {
  const auto file = std::make_shared<const formats::Descriptor>(
      ::open((folder / lock_name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file->is_open()) formats::throw_system_error("cannot write into the folder");
  if (::flock(file->number(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno == EWOULDBLOCK) throw Error("another run is using this folder");
  formats::throw_system_error("cannot lock the folder");
}

/// The files gather in `unfinished`, which gets its number last. If a kill comes between, the next
/// opening finds it and goes on, so a run is never mixed with the one before.
fs::path back_up(const fs::path& folder, const fs::path& unfinished) {
  fs::create_directories(unfinished);
  for (const fs::path& path : contents_of(folder)) fs::rename(path, unfinished / path.filename());
  for (std::size_t number = 1;; ++number) {
    fs::path backup = folder / backups_name / std::to_string(number);
    if (fs::exists(backup)) continue;
    fs::rename(unfinished, backup);
    return backup;
  }
}

void remove_leftovers(const fs::path& folder) {
  if (!fs::is_directory(folder)) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (is_leftover(entry.path())) fs::remove(entry.path());
  }
}

}  // namespace

fs::path Folder::epoch_model(std::size_t epoch) {
  return fs::path("epochs") / detail::join(epoch, ".safetensors");
}

Folder::Folder(const fs::path& path, const FolderOptions& options) : path_(path) {
  if (path.empty()) throw Error("Folder: the path is empty");
  if (options.communicator && options.communicator->rank() != 0) return;
  const auto open = [&] {
    fs::create_directories(path);
    refuse_foreign(path);
    lock_ = lock_folder(path);
    const fs::path unfinished = path / backups_name / "unfinished";
    const bool has_run = !contents_of(path).empty();
    if (fs::exists(unfinished) || (has_run && options.existing == Existing::overwrite)) {
      backup_ = back_up(path, unfinished);
    } else if (has_run && options.existing == Existing::refuse) {
      throw Error("the folder holds a run already; resume it, overwrite it, or choose another");
    }
    remove_leftovers(path);
    remove_leftovers(path / epoch_model(0).parent_path());
    path_ = fs::absolute(path);
  };
  detail::as_one_of(options.communicator.get(), [&] { in_folder(path, open); });
}

void Folder::write(const fs::path& name, std::string_view bytes) const {
  if (name.is_absolute() || std::ranges::count(name, "..") != 0) {
    throw Error("Folder: a file must lie within it, got ", formats::excerpt(name.string()));
  }
  if (!writes()) return;
  if (name.has_parent_path()) {
    in_folder(path_, [&] { fs::create_directories(path_ / name.parent_path()); });
  }
  formats::replace_file(path_ / name, {bytes});
}

}  // namespace tickgraph::train
