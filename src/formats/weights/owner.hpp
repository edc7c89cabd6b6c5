#pragma once

#include <string>

#include "tickgraph/core/any_module.hpp"

namespace tickgraph::formats::weights {

template <class T>
struct Owner {
  AnyModule<T> module;  ///< Empty for a bare parameter.
  std::string name;     ///< The weight's, within the module.
};

/// The module to which a weight belongs, also inside a Scan. A composite lists only names and
/// handles, so this asks the graphs that watch the weight. Throws if there is none.
template <class T>
Owner<T> owner_of(const NamedWeight<T>& named);

}  // namespace tickgraph::formats::weights
