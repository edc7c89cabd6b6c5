#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "kernels/outer.hpp"
#include "optim/coordinates.hpp"
#include "transform/derivative/for_solvers.hpp"

namespace tickgraph::detail {

/// A clone of an objective's graph that shares its parameters, and gets the nodes of Jacobians and
/// Hessians as they are first asked for. So the user's graph stays as it was built.
template <class T>
class Shadow {
 public:
  /// Which parts a Hessian is of.
  enum class Of : std::uint8_t { cost, constraints, both };

  /// The first of the outputs is the loss, or its residuals. The others are constrained.
  Shadow(const Graph<T>& source, const Coordinates<T>& coordinates,
         const std::vector<Var<T>>& outputs, bool squares);

  /// Follows a change to the source that made the objective another function. Returns false if a
  /// mode has changed, for which it must be made anew.
  bool start_over();

  /// Follows a load of samples, which may have invalidated a user's module besides setting inputs.
  void note_load();

  /// Copies the source's inputs and delays where they differ.
  void follow();

  Evaluator<T>& evaluator() const { return engine_of(graph_).evaluator; }
  View<const T> values(std::size_t output) const { return outputs_[output].var.view(); }

  /// Writes a row for each entry of an output. Returns false, and writes nothing, where a backward
  /// pass for each entry is the better way, or the only one.
  bool jacobian(std::size_t output, double* rows);

  /// Adds the Hessian of `factor` times the cost, and of the constrained Vars times their weights.
  /// It is multiplied by `v`, or if that is null it is dense.
  void add_curvature(Of of, double factor, const std::vector<std::vector<T>>& weights,
                     const double* v, double* sum);

 private:
  /// A pass takes so many directions: enough for efficient products, and few for the memory.
  static constexpr std::size_t block = 16;

  /// Something that is made at most once. It stays empty if that failed.
  template <class Value>
  struct Attempt {
    std::optional<Value> value;
    bool made = false;
  };

  struct Result {
    Var<T> var;
    Var<T> weights = {};  ///< The input for its factor in a Hessian.
    Attempt<RowTerms<T>> by_rows = {};
    Attempt<Var<T>> forward = {};
  };

  void invalidate_modules();
  const std::vector<Var<T>>& direction_inputs();
  bool write_by_rows(const RowTerms<T>& terms, View<const T> values, double* rows);
  void add_mixed(const RowTerm<T>& term, const std::vector<std::size_t>& variables,
                 std::size_t count, double* rows) const;
  void write_forward(const Var<T>& changes, std::size_t count, double* rows);
  void set_directions(std::size_t first, std::size_t count, const double* v);

  const Engine<T>& source_;
  const Graph<T> graph_;
  const std::vector<Objective::Entry>& layout_;
  std::size_t size_;
  bool squares_;
  bool has_users_modules_ = false;
  std::vector<std::pair<const Node<T>*, Node<T>*>>
      twins_;                         ///< Each of the source's nodes, and ours.
  std::vector<std::size_t> sources_;  ///< The inputs and delays among those.
  std::uint64_t followed_at_;
  std::vector<Var<T>> variables_;
  std::vector<Var<T>> directions_;
  std::size_t first_direction_ = any;  ///< Of the unit directions that are set, if any are.
  std::vector<Result> outputs_;
  std::array<std::vector<Var<T>>, 3> curvatures_;
  std::vector<T> buffer_;
  std::vector<kernels::Outer<T>> products_;
  std::vector<bool> covered_;  ///< By variable: one of those writes it.
};

}  // namespace tickgraph::detail
