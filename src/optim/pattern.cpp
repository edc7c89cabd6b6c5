#include "optim/pattern.hpp"

namespace tickgraph::detail {

bool selects(std::string_view pattern, std::string_view name) {
  constexpr auto none = std::string_view::npos;
  std::size_t star = none;  // On a mismatch, the last star takes one more character.
  std::size_t star_end = 0;
  for (std::size_t p = 0, n = 0;;) {
    if (p == pattern.size() && (n == name.size() || name[n] == '.')) return true;
    if (p < pattern.size() && pattern[p] == '*') {
      star = p++;
      star_end = n;
    } else if (p < pattern.size() && n < name.size() && pattern[p] == name[n]) {
      ++p;
      ++n;
    } else if (star != none && star_end < name.size()) {
      p = star + 1;
      n = ++star_end;
    } else {
      return false;
    }
  }
}

}  // namespace tickgraph::detail
