#pragma once

namespace tickgraph::cli {

/// The cores that this process may use: within its affinity and its container's quota, and its
/// share of the machine if an MPI launcher put several ranks there.
int usable_cores();

/// Sets the library's thread count. 0 stands for `usable_cores()`.
void use_threads(int count);

}  // namespace tickgraph::cli
