#include "formats/atomic_file.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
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

/// Returns false if `file` could not be given the access control list of `from`, or the lack of
/// one.
bool copy_attributes(const Descriptor& file, const fs::path& from) {
  constexpr std::string_view access_list = "system.posix_acl_access";
  ::fremovexattr(file.number(), access_list.data());  // It may have inherited its folder's.
  std::string names(XATTR_LIST_MAX, '\0');
  names.resize(std::max<ssize_t>(::listxattr(from.c_str(), names.data(), names.size()), 0));
  std::string value(names.empty() ? 0 : XATTR_SIZE_MAX, '\0');
  bool list_kept = true;
  for (const char* next = names.c_str(); next < names.c_str() + names.size();) {
    const std::string_view name = next;
    next += name.size() + 1;
    // The other security attributes vouch for the old content.
    if (name.starts_with("security.") && name != "security.selinux") continue;
    const ssize_t size = ::getxattr(from.c_str(), name.data(), value.data(), value.size());
    const bool kept =
        size >= 0 && ::fsetxattr(file.number(), name.data(), value.data(), size, 0) == 0;
    if (name == access_list) list_kept = kept;
  }
  return list_kept;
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

}  // namespace

void replace_file(const fs::path& path, const std::vector<std::string_view>& parts) {
  at_place(path.string(), [&] { replace(link_target(path), parts); });
}

bool extend_file(const fs::path& path, std::size_t size, std::string_view bytes) {
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
  const auto end = static_cast<off_t>(size);
  if (!file.is_open() || ::lseek(file.number(), 0, SEEK_END) != end) return false;
  if (::write(file.number(), bytes.data(), bytes.size()) == std::ssize(bytes)) return true;
  std::ignore = ::ftruncate(file.number(), end);
  return false;
}

}  // namespace tickgraph::formats
