#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "tickgraph/formats/read_limits.hpp"

namespace tickgraph::formats {

/// Parses JSON from a file. Throws an Error for bad syntax, a key that one object has twice, or
/// nesting beyond the limit. `top_keys` receives the outermost object's keys in the text's order.
///
/// Copy no array or object out of it: nlohmann's destructor of those allocates, and so ends the
/// process when memory has run out.
std::shared_ptr<const nlohmann::json> parse_json(std::string_view text, const ReadLimits& limits,
                                                 std::vector<std::string>* top_keys = nullptr);

/// UTF-8 text as a JSON string, with its quotes.
std::string json_string(std::string_view text);

}  // namespace tickgraph::formats
