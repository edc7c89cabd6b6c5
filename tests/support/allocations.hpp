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

/// The bytes that those calls asked for.
std::size_t allocated_bytes();

template <class Action>
std::size_t bytes_allocated_in(Action&& action) {
  const std::size_t before = allocated_bytes();
  action();
  return allocated_bytes() - before;
}

/// While it lives, `operator new` fails on this thread: for any request above `bytes`, and for the
/// `refused` that follow the first `granted`.
class MemoryShortage {
 public:
  static constexpr std::size_t unlimited = static_cast<std::size_t>(-1);

  explicit MemoryShortage(std::size_t bytes, std::size_t granted = unlimited,
                          std::size_t refused = unlimited);
  MemoryShortage(const MemoryShortage&) = delete;
  MemoryShortage& operator=(const MemoryShortage&) = delete;
  ~MemoryShortage();
};

}  // namespace tickgraph::testing
