#include "formats/atomic_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>
#include <optional>
#include <random>
#include <tuple>

#include "formats/descriptor.hpp"
#include "formats/source.hpp"

namespace tickgraph::formats {
namespace {

namespace fs = std::filesystem;

/// Follows links, also to a file that does not exist yet.
fs::path link_target(fs::path path) {
  constexpr int most_links = 40;
  for (int links = 0; links < most_links; ++links) {
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = path.parent_path() / target;
  }
  throw Error("cannot write the file: its symbolic links form a loop");
}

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

void write_all(const Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file.number(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) throw_system_error("cannot write the file");
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void copy_access(const Descriptor& file, const struct stat& old) {
  // Only root may give a file away, and some file systems have no modes. The file then stays ours
  // and private, which is no reason to lose the data.
  if (::fchown(file.number(), old.st_uid, old.st_gid) != 0) {
    std::ignore = ::fchown(file.number(), static_cast<uid_t>(-1), old.st_gid);
  }
  ::fchmod(file.number(), old.st_mode & 0777U);
}

void replace(const fs::path& path, const std::vector<std::string_view>& parts) {
  const std::optional<struct stat> old = file_to_replace(path);
  const fs::path directory = path.has_parent_path() ? path.parent_path() : ".";
  std::random_device random;
  const fs::path temporary = directory / detail::join(".tickgraph-", random(), random(), ".tmp");
  const Descriptor file(
      ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666));
  if (!file.is_open()) throw_system_error("cannot create a file in its directory");
  try {
    for (const std::string_view part : parts) write_all(file, part);
    if (old) copy_access(file, *old);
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

}  // namespace

void replace_file(const fs::path& path, const std::vector<std::string_view>& parts) {
  at_place(path.string(), [&] { replace(link_target(path), parts); });
}

}  // namespace tickgraph::formats
