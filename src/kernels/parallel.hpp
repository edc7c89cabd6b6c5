#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include "tickgraph/kernels/parallel.hpp"

namespace tickgraph::kernels {

/// The limit of `set_threads`, and so of the parts of a `parallel_for`.
inline constexpr std::size_t max_threads = 256;

/// `threads()` without a call, for those who ask at every tick.
extern std::atomic<int> thread_count;
inline int threads_now() { return thread_count.load(std::memory_order_relaxed); }

/// The least work that repays a thread, which takes one or two microseconds to start and join:
/// in values of a simple pass over memory, and in multiply-adds of a product.
inline constexpr std::size_t values_per_thread = 16384;
inline constexpr std::size_t multiply_adds_per_thread = 200000;

/// A `parallel_for` whose parts each return a number. They are added in order.
template <class Body>
double parallel_sum(std::size_t count, std::size_t grain, const Body& body) {
  const std::size_t parts = count < 2 * grain ? 1 : detail::part_count(count, grain);
  if (parts == 1) return body(Part{.end = count});
  std::array<double, max_threads> sums{};
  parallel_for(count, grain, [&](Part part) { sums[part.index] = body(part); });
  double total = 0;
  for (std::size_t i = 0; i < parts; ++i) total += sums[i];
  return total;
}

}  // namespace tickgraph::kernels
