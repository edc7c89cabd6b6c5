#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>
#include <windows.h>

#include <vector>

#include "formats/system/files.hpp"

namespace tickgraph::formats {
namespace {

namespace fs = std::filesystem;

/// By the path's own wide characters: the narrow calls know only those of the code page.
Descriptor open_wide(const fs::path& path, int flags) {
  return Descriptor(::_wopen(path.c_str(), flags | _O_BINARY | _O_NOINHERIT, _S_IREAD | _S_IWRITE));
}

/// Some file systems have no access control lists, which is no reason to lose the data.
void copy_access_list(const fs::path& from, const fs::path& to) {
  DWORD size = 0;
  ::GetFileSecurityW(from.c_str(), DACL_SECURITY_INFORMATION, nullptr, 0, &size);
  std::vector<char> list(size);
  if (size > 0 &&
      ::GetFileSecurityW(from.c_str(), DACL_SECURITY_INFORMATION, list.data(), size, &size)) {
    ::SetFileSecurityW(to.c_str(), DACL_SECURITY_INFORMATION, list.data());
  }
}

}  // namespace

Descriptor open_to_read(const fs::path& path) { return open_wide(path, _O_RDONLY); }

Descriptor open_to_write(const fs::path& path) { return open_wide(path, _O_WRONLY); }

void replace_through(const fs::path& temporary, const fs::path& path,
                     const std::function<void(const Descriptor&)>& write) {
  std::error_code absent;
  const fs::file_status old = fs::status(path, absent);
  if (exists(old) && !is_regular_file(old)) {
    throw Error("only a regular file can be replaced, got a directory, a device or a pipe");
  }
  constexpr int may_write = 2;
  if (exists(old) && ::_waccess(path.c_str(), may_write) != 0) {
    throw_system_error("cannot write the file");
  }
  bool created = false;
  try {
    {  // An open file can be neither renamed nor removed.
      const Descriptor file = open_wide(temporary, _O_WRONLY | _O_CREAT | _O_EXCL);
      created = file.is_open();
      if (!created) throw_system_error("cannot create a file in its directory");
      if (exists(old)) copy_access_list(path, temporary);
      write(file);
      if (::_commit(file.number()) != 0) throw_system_error("cannot write the file");
    }
    if (!::MoveFileExW(temporary.c_str(), path.c_str(),
                       MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH)) {
      const auto code = static_cast<int>(::GetLastError());
      throw Error("cannot replace the file: ", std::system_category().message(code));
    }
  } catch (...) {
    if (created) ::_wunlink(temporary.c_str());
    throw;
  }
}

}  // namespace tickgraph::formats
