#include "kernels/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <exception>

#include "kernels/float_mode.hpp"
#include "kernels/team.hpp"
#include "tickgraph/core/error.hpp"
#include "tickgraph/kernels/machine.hpp"

namespace tickgraph {
namespace {

thread_local bool inside_part = false;

}  // namespace

void set_threads(long long count) {
  if (count < 1 || count > static_cast<long long>(kernels::max_threads)) {
    throw Error("set_threads: the count must be from 1 to ", kernels::max_threads, ", got ", count);
  }
  if (count > 1) kernels::prepare_team();
  kernels::thread_count.store(static_cast<int>(count), std::memory_order_relaxed);
}

int threads() { return kernels::threads_now(); }

std::atomic<int> kernels::thread_count{1};

namespace detail {

std::size_t part_count(std::size_t count, std::size_t grain) {
  const auto limit = static_cast<std::size_t>(threads());
  if (limit == 1 || inside_part) return 1;
  return std::clamp<std::size_t>(count / std::max<std::size_t>(grain, 1), 1, limit);
}

void run_parts(std::size_t count, std::size_t parts, void (*run)(const void*, kernels::Part),
               const void* body) {
  const std::uint64_t caller_mode = kernels::FloatMode::current();
  std::exception_ptr failure;
  std::atomic<bool> failed = false;
  auto run_part = [&](std::size_t i) {
    const kernels::FloatMode mode(caller_mode);
    inside_part = true;
    try {
      run(body, {.begin = count * i / parts, .end = count * (i + 1) / parts, .index = i});
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
    inside_part = false;
  };
  kernels::run_on_team(
      parts, [](void* task, std::size_t i) { (*static_cast<decltype(run_part)*>(task))(i); },
      &run_part);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace detail
}  // namespace tickgraph
