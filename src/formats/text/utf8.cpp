// Apart from encoding.cpp, so that model files need no library for text.

#include <array>
#include <bit>

#include "formats/text/encoding.hpp"

namespace tickgraph::formats::text {

bool is_utf8(std::string_view text) {
  constexpr std::array<char32_t, 5> least_of_length{0, 0, 0x80, 0x800, 0x10000};
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text.front());
    const auto length = static_cast<std::size_t>(std::countl_one(lead));
    if (length == 0) {
      text.remove_prefix(1);
      continue;
    }
    if (length == 1 || length > 4 || length > text.size()) return false;
    char32_t code = lead & (0x7FU >> length);
    for (const char next : text.substr(1, length - 1)) {
      const auto byte = static_cast<unsigned char>(next);
      if ((byte & 0xC0U) != 0x80U) return false;
      code = code << 6U | (byte & 0x3FU);
    }
    const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    if (code < least_of_length[length] || code > 0x10FFFF || surrogate) return false;
    text.remove_prefix(length);
  }
  return true;
}

}  // namespace tickgraph::formats::text
