#include "core/report.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace tickgraph::detail {
namespace {

/// Counts the characters of UTF-8, not its bytes.
std::size_t width_of(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

std::string as_table(const std::vector<std::vector<std::string>>& rows, std::size_t text_columns) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_of(row[i]), ' ');
      line += i < text_columns ? row[i] + padding : padding + row[i];
      line += "  ";
    }
    std::ranges::replace_if(
        line, [](unsigned char byte) { return byte < ' '; }, ' ');
    text.append(line, 0, line.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

std::string fixed(double number, int decimals) {
  std::array<char, 400> text{};  // The largest double has 309 digits.
  char* end = text.data() + text.size();
  return {text.data(),
          std::to_chars(text.data(), end, number, std::chars_format::fixed, decimals).ptr};
}

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') safe += '\\';
    safe += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
  }
  return safe;
}

std::string csv_quoted(std::string_view text) {
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

}  // namespace tickgraph::detail
