#pragma once

#include <cstddef>

namespace tickgraph::kernels {

/// One thread's share of a range. `index` is below `threads()`: use it to pick scratch space.
struct Part {
  std::size_t begin = 0;
  std::size_t end = 0;
  std::size_t index = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
};

}  // namespace tickgraph::kernels

namespace tickgraph::detail {

/// How many parts `parallel_for` makes: at least one, and just one inside another `parallel_for`.
std::size_t part_count(std::size_t count, std::size_t grain);

void run_parts(std::size_t count, std::size_t parts, void (*run)(const void*, kernels::Part),
               const void* body);

}  // namespace tickgraph::detail

namespace tickgraph::kernels {

/// Cuts [0, count) into even parts of at least `grain` items, one for a thread at most, and calls
/// `body(part)` for each, in the caller's floating-point mode. A part repays its thread once it has
/// about ten microseconds of work. Kernels that the body calls stay on its thread.
///
/// The cuts depend only on the arguments and `threads()`, so results repeat bit for bit. If bodies
/// throw, one of their exceptions is thrown again after all have ended.
template <class Body>
void parallel_for(std::size_t count, std::size_t grain, const Body& body) {
  const std::size_t parts = count / 2 < grain ? 1 : detail::part_count(count, grain);
  if (parts == 1) return body(Part{.end = count});
  detail::run_parts(
      count, parts,
      [](const void* erased, Part part) { (*static_cast<const Body*>(erased))(part); }, &body);
}

}  // namespace tickgraph::kernels
