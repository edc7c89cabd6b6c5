#pragma once

#include <cstddef>

namespace tickgraph::testing {

/// Calls of any `operator new` on this thread so far.
std::size_t allocations();

/// How often `action` allocates.
template <class Action>
std::size_t allocations_in(Action&& action) {
  const std::size_t before = allocations();
  action();
  return allocations() - before;
}

}  // namespace tickgraph::testing
