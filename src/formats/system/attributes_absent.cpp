// POSIX itself has neither extended attributes nor access control lists, so there is none to copy.

#include "formats/system/files.hpp"

namespace tickgraph::formats {

bool copy_attributes(const Descriptor& /*file*/, const std::filesystem::path& /*from*/) {
  return true;
}

}  // namespace tickgraph::formats
