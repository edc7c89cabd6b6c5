#pragma once

#include <cstddef>

namespace tickgraph::kernels {

/// Called before more than one thread is first allowed.
void prepare_team();

/// Calls `task(context, i)`, which must not throw, for each `i` below `count`, on `threads()`
/// threads. A build without OpenMP makes the calls in order, on this thread.
void run_on_team(std::size_t count, void (*task)(void*, std::size_t), void* context);

}  // namespace tickgraph::kernels
