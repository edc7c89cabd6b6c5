#pragma once

#include <array>
#include <atomic>
#include <cstddef>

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

/// One thread's share of a range. `index` is below `threads()`: use it to pick scratch space.
struct Part {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t index = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
};

/// How many parts `parallel_for` makes: at least one, and just one inside another `parallel_for`.
std::size_t part_count(std::size_t count, std::size_t grain);

void run_parts(std::size_t count, std::size_t parts, void (*run)(const void*, Part),
               const void* body);

/// Cuts [0, count) into even parts of at least `grain` items, one for a thread at most, and calls
/// `body(part)` for each, in the caller's floating-point mode. `body` must not throw.
///
/// The cuts depend only on the arguments and `threads()`, so results repeat bit for bit.
template <class Body>
void parallel_for(std::size_t count, std::size_t grain, const Body& body) {
  const std::size_t parts = count < 2 * grain ? 1 : part_count(count, grain);
  if (parts == 1) return body(Part{.end = count});
  run_parts(
      count, parts,
      [](const void* erased, Part part) { (*static_cast<const Body*>(erased))(part); }, &body);
}

/// A `parallel_for` whose parts each return a number. They are added in order.
template <class Body>
double parallel_sum(std::size_t count, std::size_t grain, const Body& body) {
  const std::size_t parts = count < 2 * grain ? 1 : part_count(count, grain);
  if (parts == 1) return body(Part{.end = count});
  std::array<double, max_threads> sums{};
  parallel_for(count, grain, [&](Part part) { sums[part.index] = body(part); });
  double total = 0;
  for (std::size_t i = 0; i < parts; ++i) total += sums[i];
  return total;
}

}  // namespace tickgraph::kernels
