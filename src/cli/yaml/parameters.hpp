#pragma once

#include <string_view>

#include "cli/yaml/value.hpp"

namespace tickgraph::cli::yaml {

/// The name in the `${name}` with which `text` starts, or nothing.
std::string_view reference_at(std::string_view text);

/// The file with a value in place of each `${name}`: from `assignments`, which are "name=value",
/// else from its `params`, else from the environment. `$${` stands for `${`.
///
/// A reference that stands alone becomes the parameter, of whatever kind, and one within text
/// becomes its text. What comes from outside the file is never searched for references, and is a
/// scalar unless it replaces a list or a map of `params`.
Value substitute(const Value& file, const Words& assignments);

/// The value that `substitute` turns into this one.
Value escaped(Value value);

}  // namespace tickgraph::cli::yaml
