#pragma once

#include <iterator>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "tickgraph/formats/read_limits.hpp"

namespace tickgraph::formats {

/// Owns a tree, and frees it without allocating. nlohmann's own destructor allocates for a list or
/// an object that is not empty, and so ends the process when memory has run out. Therefore a tree
/// grows in here from the top down, and no list or object is copied out of it.
template <class Json>
struct JsonTree {
  JsonTree() { path.reserve(ReadLimits().nesting); }
  JsonTree(const JsonTree&) = delete;
  JsonTree& operator=(const JsonTree&) = delete;

  ~JsonTree() {  // NOLINT(bugprone-exception-escape)
    const auto has_members = [](const Json& json) { return json.is_structured() && !json.empty(); };
    path.clear();
    if (has_members(root)) path.push_back(&root);
    while (!path.empty()) {
      Json& parent = *path.back();
      if (parent.empty()) {
        path.pop_back();
      } else if (has_members(parent.back())) {
        path.push_back(&parent.back());
      } else {
        parent.erase(std::prev(parent.end()));
      }
    }
  }

  Json root = Json::object();
  std::vector<Json*> path;  ///< Must have room for the way from the root to the deepest leaf.
};

/// Parses JSON from a file. Throws an Error for bad syntax, a key that one object has twice, or
/// nesting beyond the limit. `top_keys` receives the outermost object's keys in the text's order.
/// The result lies in a JsonTree.
std::shared_ptr<const nlohmann::json> parse_json(std::string_view text, const ReadLimits& limits,
                                                 std::vector<std::string>* top_keys = nullptr);

}  // namespace tickgraph::formats
