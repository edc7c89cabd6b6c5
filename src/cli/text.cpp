#include "cli/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <iostream>

#include "cli/yaml/value.hpp"
#include "core/report.hpp"
#include "core/text.hpp"
#include "formats/descriptor.hpp"
#include "formats/json.hpp"
#include "formats/text/encoding.hpp"

namespace tickgraph::cli {

std::string rounded(double number) {
  if (std::isnan(number)) return "-";
  std::array<char, 32> text{};
  char* end = text.data() + text.size();
  return {text.data(), std::to_chars(text.data(), end, number, std::chars_format::general, 5).ptr};
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    formats::throw_system_error("cannot write to the standard output");
  }
}

void warn(const std::string& message) { std::cerr << "tickgraph: warning: " + message + '\n'; }

std::string csv_cell(std::string_view text) {
  const bool is_word = std::ranges::all_of(text, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '.';
  });
  return is_word || parse_real(text) ? std::string(text) : detail::csv_quoted(text);
}

std::string csv_line(const std::vector<std::string>& cells) {
  std::string line;
  for (const std::string& cell : cells) line += csv_cell(cell) + ',';
  line.back() = '\n';
  return line;
}

std::string html(std::string_view text) {
  std::string safe;
  for (const char letter : text) {
    const bool special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    safe += special ? detail::join("&#", int{letter}, ';') : std::string(1, letter);
  }
  return safe;
}

namespace json {

std::string text(std::string_view text) {
  const bool valid = formats::text::is_utf8(text);
  return formats::json_string(valid ? std::string(text) : formats::text::normalized(text));
}

std::string number(double number) { return std::isfinite(number) ? detail::join(number) : "null"; }

std::string list(const std::vector<std::string>& items) {
  return '[' + detail::listed(items) + ']';
}

std::string texts(const std::vector<std::string>& texts) {
  return '[' + detail::listed(texts, text) + ']';
}

std::string object(const Members& members) {
  const auto member = [](const auto& pair) { return text(pair.first) + ": " + pair.second; };
  return '{' + detail::listed(members, member) + '}';
}

}  // namespace json
}  // namespace tickgraph::cli
