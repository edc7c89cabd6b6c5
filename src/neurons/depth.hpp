#pragma once

#include <span>
#include <string>

#include "neurons/state.hpp"

namespace tickgraph::detail {

struct LongestPath {
  std::size_t length = 0;  ///< `any` if a loop lies on the way.
  std::string loop = {};   ///< Such as "neuron 1 -> neuron 2 -> neuron 1".

  /// The length. Throws for a loop.
  std::size_t or_throw() const;
};

/// To any of `ends`, in connections. It takes linear time, and does not recurse.
LongestPath longest_path(const NetworkState& network, std::span<UnitState* const> ends);

}  // namespace tickgraph::detail
