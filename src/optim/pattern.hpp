#pragma once

#include <string_view>

namespace tickgraph::detail {

/// Whether `pattern` is the parameter's name, or that name up to a dot. `*` stands for any text.
bool selects(std::string_view pattern, std::string_view name);

}  // namespace tickgraph::detail
