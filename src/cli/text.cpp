#include "cli/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/yaml/value.hpp"
#include "core/report.hpp"
#include "formats/descriptor.hpp"

namespace tickgraph::cli {

std::string rounded(double number) {
  if (std::isnan(number)) return "-";
  std::array<char, 32> text{};
  char* end = text.data() + text.size();
  return {text.data(), std::to_chars(text.data(), end, number, std::chars_format::general, 5).ptr};
}

void print(std::string_view text) {
  const std::string shown = ::isatty(STDOUT_FILENO) != 0 ? detail::printable(text, "\n") : "";
  if (!shown.empty()) text = shown;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    formats::throw_system_error("cannot write to the standard output");
  }
}

void tell(const std::string& message) { std::cerr << detail::printable(message, "\n") + '\n'; }

void warn(const std::string& message) { tell("tickgraph: warning: " + message); }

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

void print_json(const Json& json) {
  print(json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n');
}

}  // namespace tickgraph::cli
