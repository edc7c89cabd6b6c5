#pragma once

#include <cstdint>
#include <vector>

#include "nn/schedule/draft.hpp"

namespace tickgraph::detail {

using Indices = std::vector<std::uint32_t>;

/// How time flows through a draft. Outside a Scan nothing varies, and there are no stages.
struct Flow {
  std::vector<bool> varies;  ///< By step: whether it depends on a sequence or a delay.

  /// The loops, and the single steps outside them. Each is sorted, and comes after what it reads.
  std::vector<Indices> stages;

  /// By step: a number that two steps share if they run equally often, so that no work is repeated
  /// when they become one.
  Indices pace;
};

template <class T>
Flow flow_of(const Draft<T>& draft);

}  // namespace tickgraph::detail
