#pragma once

// The derivatives that an `Objective` builds on. Each adds nodes as `grad` does, or throws and adds
// none. An empty Var among the results stands for zeros.

#include <cstddef>
#include <optional>
#include <vector>

#include "nn/schedule/purity.hpp"
#include "tickgraph/graph/graph.hpp"
#include "transform/derivative/missing_rule.hpp"

namespace tickgraph::detail {

/// A part of the derivatives of y, [rows, ...], where each row depends on the variables through
/// values that all rows share. For each entry of y, the outer product of its own `left` and `right`
/// is its derivative by one such value. A factor has its values once for each entry of y, or once
/// for each row.
template <class T>
struct RowTerm {
  Var<T> left;  ///< If it is empty, it is the number 1.
  Var<T> right;
  std::size_t left_size = 1;
  std::size_t right_size = 1;

  /// The shared value is this variable, unless there is a `mix`.
  std::size_t variable = 0;

  /// The derivative of the shared value by each entry of the variables `RowTerms::mixed`.
  Var<T> mix = {};
};

template <class T>
struct RowTerms {
  std::vector<RowTerm<T>> terms;
  std::vector<std::size_t> mixed;
};

template <class T>
struct SolverDerivatives {
  using Vars = std::vector<Var<T>>;

  /// The changes of y in many directions. Each of `directions` has those of one variable along a
  /// first axis, and so has the result.
  static Var<T> along(const Var<T>& y, const Vars& variables, const Vars& directions);

  /// A sum over the entries of `values`, each times its entry of `weights`. With `squares` it is
  /// over half their squares. One weight may serve all entries.
  struct Sum {
    Var<T> values;
    Var<T> weights;
    bool squares = false;
  };

  /// The Hessian of the total of some sums, times many directions. It gives a Var for each
  /// variable, shaped as its directions are.
  static Vars curvature(const std::vector<Sum>& sums, const Vars& variables,
                        const Vars& directions);
};

/// The whole Jacobian of y from one backward pass for each entry of a row, or none if the rows are
/// not known to be independent.
template <class T>
std::optional<RowTerms<T>> terms_by_rows(const Var<T>& y, const std::vector<Var<T>>& variables);

}  // namespace tickgraph::detail
