// As OpenBLAS loads, it starts a thread for each core, and each maps 128 MB. Under a limit on
// memory they try for ever, and the program cannot even exit. We never use those threads, but only
// the environment keeps them from starting, and that cannot be changed before the libraries load.
// So under such a limit the program starts itself again, before they do.

#include <sys/auxv.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "kernels/blas.hpp"

namespace tickgraph::cli {
namespace {

void restart_without_blas_threads(int /*count*/, char** words, char** environment) {
  if (!kernels::memory_is_limited()) return;
  std::string one_thread = "OPENBLAS_NUM_THREADS=1";
  // Of two settings of one variable, the first holds.
  if (*environment != nullptr && *environment == one_thread) return;
  std::vector<char*> variables{one_thread.data()};
  for (; *environment != nullptr; ++environment) variables.push_back(*environment);
  variables.push_back(nullptr);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how getauxval gives a path.
  ::execve(reinterpret_cast<const char*>(::getauxval(AT_EXECFN)), words, variables.data());
}

[[gnu::used, gnu::section(".preinit_array")]] constexpr auto before_libraries =
    &restart_without_blas_threads;

}  // namespace
}  // namespace tickgraph::cli
