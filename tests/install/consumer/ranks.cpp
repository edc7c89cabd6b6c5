// Links tickgraph-mpi, and with it MPI, but starts nothing.

#include <tickgraph/mpi/world.hpp>

int main() { return tickgraph::mpi::launched() ? 1 : 0; }
