#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>

#include "tickgraph/graph/graph.hpp"

namespace tickgraph {

struct GradientCheckOptions {
  double tolerance = 0;  ///< 0 chooses 1e-2 for `float` and 1e-6 for `double`.
  double step = 0;       ///< Relative to max(1, |value|). 0 chooses the cube root of epsilon.
};

/// The verdict of `check_gradient`, and the entry that disagreed most.
struct GradientCheck {
  bool ok = true;
  double error = 0;   ///< Relative to the largest gradient in its array.
  std::string where;  ///< Such as "hidden.weight[5]", counting elements in row-major order.
  double analytic = 0;
  double numeric = 0;
  bool overwrites = false;  ///< The derivative is right, but is assigned where it must be added.
};

/// Compares `backward` with central differences, for every unfrozen parameter and tracked input.
///
/// An output of several numbers is weighted with fixed random ones and summed. Noise and running
/// statistics are held still. It overwrites the gradients and leaves all values as they were. It
/// costs two evaluations an entry, and is far sharper in `double`. Throws if there is nothing to
/// check.
template <class T>
GradientCheck check_gradient(const Graph<T>& graph, const Var<T>& loss,
                             const GradientCheckOptions& options = {});

std::ostream& operator<<(std::ostream& out, const GradientCheck& check);

}  // namespace tickgraph
