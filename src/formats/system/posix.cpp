#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>
#include <optional>

#include "formats/system/files.hpp"

namespace tickgraph::formats {
namespace {

namespace fs = std::filesystem;

std::optional<struct stat> file_to_replace(const fs::path& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  if (!S_ISREG(status.st_mode)) {
    throw Error("only a regular file can be replaced, got a directory, a device or a pipe");
  }
  // Renaming needs no permission on the file itself, and would undo a write protection.
  if (::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) {
    throw_system_error("cannot write the file");
  }
  return status;
}

/// Only root may give a file away, and some file systems have no modes, which is no reason to lose
/// the data. But the group's rights were meant for that group and that list, so without either they
/// shrink to everyone's.
void copy_access(const Descriptor& file, const fs::path& from, const struct stat& old) {
  const bool group_kept = ::fchown(file.number(), old.st_uid, old.st_gid) == 0 ||
                          ::fchown(file.number(), static_cast<uid_t>(-1), old.st_gid) == 0;
  const bool list_kept = copy_attributes(file, from);
  const mode_t group = group_kept && list_kept ? S_IRWXG : (old.st_mode & S_IRWXO) << 3U;
  ::fchmod(file.number(), old.st_mode & (S_IRWXU | group | S_IRWXO));
}

}  // namespace

Descriptor open_to_read(const fs::path& path) {
  return Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

Descriptor open_to_write(const fs::path& path) {
  return Descriptor(::open(path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
}

void replace_through(const fs::path& temporary, const fs::path& path,
                     const std::function<void(const Descriptor&)>& write) {
  const std::optional<struct stat> old = file_to_replace(path);
  const fs::path directory = path.has_parent_path() ? path.parent_path() : ".";
  const Descriptor file(
      ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666));
  if (!file.is_open()) throw_system_error("cannot create a file in its directory");
  try {
    write(file);
    if (old) copy_access(file, path, *old);
    if (::fsync(file.number()) != 0) throw_system_error("cannot write the file");
    if (std::rename(temporary.c_str(), path.c_str()) != 0) {
      throw_system_error("cannot replace the file");
    }
  } catch (...) {
    ::unlink(temporary.c_str());
    throw;
  }
  // The new file is in place, so a file system that cannot sync directories is no failure.
  const Descriptor entries(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (entries.is_open()) ::fsync(entries.number());
}

}  // namespace tickgraph::formats
