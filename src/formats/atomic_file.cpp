#include "formats/atomic_file.hpp"

#include <algorithm>
#include <cstdio>
#include <random>
#include <tuple>

#include "formats/source.hpp"
#include "formats/system/files.hpp"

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

void write_all(const Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = ::write(file.number(), bytes.data(), std::min(bytes.size(), most_per_call));
    if (count < 0 && errno != EINTR) throw_system_error("cannot write the file");
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

}  // namespace

void replace_file(const fs::path& path, const std::vector<std::string_view>& parts) {
  at_place(path.string(), [&] {
    const fs::path target = link_target(path);
    std::random_device random;
    const std::string name = detail::join(".tickgraph-", random(), random(), ".tmp");
    replace_through(target.parent_path() / name, target, [&](const Descriptor& file) {
      for (const std::string_view part : parts) write_all(file, part);
    });
  });
}

bool extend_file(const fs::path& path, std::size_t size, std::string_view bytes) {
  const Descriptor file = open_to_write(path);
  const auto end = static_cast<off_t>(size);
  if (!file.is_open() || ::lseek(file.number(), 0, SEEK_END) != end) return false;
  if (::write(file.number(), bytes.data(), bytes.size()) == std::ssize(bytes)) return true;
  std::ignore = ::ftruncate(file.number(), end);
  return false;
}

}  // namespace tickgraph::formats
