#pragma once

#include <string_view>
#include <vector>

#include "tickgraph/graph/graph.hpp"

namespace tickgraph::detail {

/// A polynomial in one Var. A formula keeps this form for as long as it can, since `Scaled` takes a
/// polynomial in its stride.
template <class T>
struct Polynomial {
  std::vector<double> terms = {};  ///< The constant one first, and the last not zero.
  Var<T> base = {};                ///< A constant needs none.

  static Polynomial number(double value) {
    return {value == 0 ? std::vector<double>() : std::vector{value}};
  }
  static Polynomial of(const Var<T>& var) { return {{0, 1}, var}; }

  bool is_constant() const { return terms.size() < 2; }
  double constant() const { return terms.empty() ? 0 : terms[0]; }

  /// Its values, as a Var.
  Var<T> in(const Graph<T>& graph) const;
};

/// The value of a slope from "kernels/function_table-inl.hpp". It has a variable for each letter of
/// `names`.
template <class T>
Polynomial<T> evaluate(const Graph<T>& graph, std::string_view formula, std::string_view names,
                       const std::vector<Polynomial<T>>& values);

}  // namespace tickgraph::detail
