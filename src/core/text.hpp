#pragma once

#include <string>

#include "tickgraph/core/error.hpp"

namespace tickgraph::detail {

/// "a, b, c": the text of each item, for messages.
template <class Items, class Text>
std::string listed(const Items& items, Text&& text) {
  std::string list;
  const char* separator = "";
  for (const auto& item : items) {
    list += join(separator, text(item));
    separator = ", ";
  }
  return list;
}

template <class Items>
std::string listed(const Items& items) {
  return listed(items, [](const auto& item) { return item; });
}

}  // namespace tickgraph::detail
