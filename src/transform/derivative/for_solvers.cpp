#include "transform/derivative/for_solvers.hpp"

#include "tickgraph/nn/operators.hpp"
#include "transform/derivative/directions.hpp"
#include "transform/derivative/sweep.hpp"
#include "transform/derivative/transpose.hpp"

namespace tickgraph::detail {
namespace {

template <class T>
Vars<T> changes_along(Session<T>& session, const Vars<T>& ys, const Vars<T>& variables,
                      const Vars<T>& directions) {
  Directions<T> many(session, 0, session.next_id());
  Sweep<T> sweep(session, {});
  const Vars<T> placeholders = sweep.seed_placeholders(variables);
  for (std::size_t i = 0; i < variables.size(); ++i) many.seed(placeholders[i], directions[i]);
  return session.finish(many.all(sweep.run(ys)));
}

}  // namespace

template <class T>
Var<T> SolverDerivatives<T>::along(const Var<T>& y, const Vars& variables, const Vars& directions) {
  Session<T> session(y.graph());
  return changes_along(session, {y}, variables, directions)[0];
}

template <class T>
Vars<T> SolverDerivatives<T>::curvature(const std::vector<Sum>& sums, const Vars& variables,
                                        const Vars& directions) {
  Session<T> session(variables.front().graph());
  Vars outputs;
  Vars gradients;
  for (const auto& [values, weights, squares] : sums) {
    outputs.push_back(values);
    gradients.push_back(squares ? values * weights
                                : session.stretched(weights, session.lengths_of(values)));
  }
  Sweep<T> sweep(session, {});
  const Vars placeholders = sweep.seed_placeholders(variables);
  return changes_along(session, transposed(session, placeholders, sweep.run(outputs), gradients),
                       variables, directions);
}

template struct SolverDerivatives<float>;
template struct SolverDerivatives<double>;

}  // namespace tickgraph::detail
