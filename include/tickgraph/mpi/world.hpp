#pragma once

// The library `tickgraph-mpi`. A program that uses it needs no MPI header.

#include <memory>

#include "tickgraph/optim/communicator.hpp"

namespace tickgraph::mpi {

/// Whether `mpirun`, `srun` or the like started this process. It does not start MPI.
bool launched();

/// A communicator of all the job's processes. Every rank calls it, and uses it from that thread.
///
/// Unless the program has initialized MPI, this does, and the communicator's end finalizes it. A
/// rank whose communicator ends while others still use theirs counts as failed. Throws if MPI has
/// been finalized.
std::shared_ptr<Communicator> world();

}  // namespace tickgraph::mpi
