#include <linux/limits.h>
#include <sys/xattr.h>

#include <algorithm>

#include "formats/system/files.hpp"

namespace tickgraph::formats {

bool copy_attributes(const Descriptor& file, const std::filesystem::path& from) {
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

}  // namespace tickgraph::formats
