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
    line = on_one_line(line);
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

std::string printable(std::string_view text, std::string_view kept) {
  std::string shown;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    // UTF-8 writes the second set of control codes, U+0080 to U+009F, as C2 and the code.
    const bool of_second_set = code >= 0x80 && code < 0xA0 && shown.ends_with('\xC2');
    if (of_second_set) shown.pop_back();
    const bool is_control = code < ' ' || code == 0x7F || of_second_set;
    shown += is_control && kept.find(letter) == std::string_view::npos ? '?' : letter;
  }
  return shown;
}

std::string on_one_line(std::string_view text) {
  constexpr std::string_view breaks = "\t\n\r";
  std::string line = printable(text, breaks);
  std::ranges::replace_if(
      line, [&](char letter) { return breaks.find(letter) != std::string_view::npos; }, ' ');
  return line;
}

std::string html(std::string_view text) {
  std::string safe;
  for (const char letter : printable(text, "\n")) {
    const bool special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    safe += special ? "&#" + std::to_string(letter) + ';' : std::string(1, letter);
  }
  return safe;
}

std::string csv_quoted(std::string_view text) {
  std::string cell = text.find_first_of("=+-@\t\r") == 0 ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

}  // namespace tickgraph::detail
