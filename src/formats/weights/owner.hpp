#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tickgraph/core/any_module.hpp"

namespace tickgraph::formats::weights {

template <class T>
struct Owner {
  std::shared_ptr<const AnyModule<T>> module;  ///< Null for a bare parameter.
  std::string name;                            ///< The weight's, within the module.
};

/// The module to which each weight belongs, also inside a Scan. A user's composite lists only
/// names and handles, so this asks the graphs that use the weight. Throws if there is none.
template <class T>
std::vector<Owner<T>> owners_of(const std::vector<NamedWeight<T>>& weights);

}  // namespace tickgraph::formats::weights
