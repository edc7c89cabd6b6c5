#pragma once

#include <doctest/doctest.h>

#include <cstdint>
#include <sstream>
#include <string>

#include "graph/toys.hpp"
#include "support/allocations.hpp"
#include "support/errors.hpp"
#include "tickgraph/graph/graph.hpp"
#include "tickgraph/modules/linear.hpp"

namespace tickgraph::toys {

using testing::allocations_in;
using testing::check_error;
using Linear = nn::Linear<double>;

/// A graph with one input of one number, set to 2.
struct WithInput {
  WithInput() { x.set(2); }

  /// How many nodes run when `var` is updated.
  std::uint64_t runs(const Var<double>& var) const {
    const std::uint64_t before = g.evaluations();
    g.update(var);
    return g.evaluations() - before;
  }

  std::string printed() const {
    std::ostringstream out;
    out << g;
    return out.str();
  }

  Graph<double> g;
  Var<double> x = g.input("x", {1});
};

}  // namespace tickgraph::toys
