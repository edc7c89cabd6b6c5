#pragma once

// JSON for the layers that must build without nlohmann-json.

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace tickgraph::detail {

/// The members of a flat object. Text is UTF-8, and a number that is not finite becomes null.
using JsonRecord = std::vector<std::pair<std::string_view, std::variant<double, std::string_view>>>;

/// An object with the members of `head`, and then under `key` a list of `count` records, each on a
/// line of its own.
std::string json_table(const JsonRecord& head, std::string_view key, std::size_t count,
                       const std::function<JsonRecord(std::size_t)>& record);

}  // namespace tickgraph::detail
