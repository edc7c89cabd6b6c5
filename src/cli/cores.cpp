#include "cli/cores.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "tickgraph/kernels/machine.hpp"

namespace tickgraph::cli {

int usable_cores() {
  long machine = ::sysconf(_SC_NPROCESSORS_ONLN);
  long quota = 0;
  long period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    machine = std::min(machine, (quota + period - 1) / period);
  }
  long cores = machine;
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"}) {
    if (const char* ranks = std::getenv(name)) cores = machine / std::max(std::atol(ranks), 1L);
  }
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    cores = std::min<long>(cores, CPU_COUNT(&allowed));
  }
  return static_cast<int>(std::clamp(cores, 1L, 256L));
}

void use_threads(int count) { set_threads(count > 0 ? count : usable_cores()); }

}  // namespace tickgraph::cli
