#include "kernels/team.hpp"

#include <omp.h>
#include <pthread.h>

#include "kernels/parallel.hpp"

namespace tickgraph::kernels {
namespace {

/// A child has none of its parent's threads, yet GCC's OpenMP would wait for them. Once they are
/// dismissed, each process starts a team of its own when it next needs one.
void dismiss_team() { omp_pause_resource_all(omp_pause_soft); }

}  // namespace

void prepare_team() {
  [[maybe_unused]] static const int once = ::pthread_atfork(dismiss_team, nullptr, nullptr);
}

void run_on_team(std::size_t count, void (*task)(void*, std::size_t), void* context) {
  // The team keeps one size however few the tasks are, since OpenMP allocates when it changes.
#pragma omp parallel for schedule(static, 1) num_threads(threads_now())
  for (std::size_t i = 0; i < count; ++i) task(context, i);
}

}  // namespace tickgraph::kernels
