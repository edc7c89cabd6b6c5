#include "core/json_writer.hpp"

#include <cmath>

#include "core/text.hpp"

namespace tickgraph::detail {
namespace {

std::string json_of(double number) { return std::isfinite(number) ? join(number) : "null"; }

std::string json_of(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string json = "\"";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (letter == '"' || letter == '\\') json += '\\';
    json += code < ' ' ? join("\\u00", digits[code / 16], digits[code % 16]) : std::string{letter};
  }
  return json + '"';
}

std::string json_members(const JsonRecord& record) {
  return listed(record, [](const JsonRecord::value_type& member) {
    return json_of(member.first) + ": " +
           std::visit([](auto value) { return json_of(value); }, member.second);
  });
}

}  // namespace

std::string json_table(const JsonRecord& head, std::string_view key, std::size_t count,
                       const std::function<JsonRecord(std::size_t)>& record) {
  std::string json = join('{', json_members(head), head.empty() ? "" : ", ", json_of(key), ": [");
  for (std::size_t i = 0; i < count; ++i) {
    json += join(i == 0 ? "" : ",", "\n  {", json_members(record(i)), '}');
  }
  return json + "\n]}\n";
}

}  // namespace tickgraph::detail
