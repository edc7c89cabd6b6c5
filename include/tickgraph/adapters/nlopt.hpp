#pragma once

#include <nlopt.hpp>
#include <stdexcept>
#include <vector>

#include "tickgraph/adapters/callback.hpp"

namespace tickgraph::adapters {

struct NloptResult {
  nlopt::result status = nlopt::FAILURE;
  double value = 0;  ///< Of the point where the model is left.
};

/// Runs `solver`, with its algorithm, stopping rules and constraints, from the model's point.
///
///     nlopt::opt solver(nlopt::LD_LBFGS, f.size());
///     solver.set_ftol_rel(1e-12);
///     tg::adapters::minimize(solver, f);
///
/// The objective's bounds, if it has any, replace the solver's. At the limit of precision NLopt
/// throws; here that is the status ROUNDOFF_LIMITED or FAILURE. The model is left at NLopt's
/// answer whatever the status, since the objective's best point knows nothing of NLopt's
/// constraints; that point serves only if the answer is not finite. Throws what the model threw,
/// or an Error if NLopt refuses its settings.
inline NloptResult minimize(nlopt::opt& solver, const Objective& objective) {
  if (solver.get_dimension() != objective.size()) {
    throw Error("minimize: NLopt's dimension must be ", objective.size(), ", got ",
                solver.get_dimension());
  }
  if (objective.bounded()) {
    solver.set_lower_bounds(objective.lower_bounds());
    solver.set_upper_bounds(objective.upper_bounds());
  }

  // The solver outlives this call, and must not be left pointing into it.
  struct Session {
    nlopt::opt& solver;
    Callback callback;
    ~Session() { solver.set_min_objective(nlopt::func{ended}, nullptr); }

    static double evaluate(unsigned size, const double* point, double* gradient, void* data) {
      Callback& callback = static_cast<Session*>(data)->callback;
      const double value = Callback::function(size, point, gradient, &callback);
      if (callback.failed()) throw nlopt::forced_stop();
      return value;
    }
    static double ended(unsigned /*size*/, const double* /*point*/, double* /*gradient*/,
                        void* /*data*/) {
      throw std::invalid_argument("no objective");
    }
  } session{solver, Callback(objective)};
  solver.set_min_objective(Session::evaluate, &session);

  std::vector<double> point = objective.feasible_point();
  NloptResult result;
  try {
    result.status = solver.optimize(point, result.value);
  } catch (const std::invalid_argument& refusal) {
    throw Error("minimize: NLopt refused its settings: ", refusal.what());
  } catch (const std::runtime_error&) {
    result.status = solver.last_optimize_result();
  }
  detail::restore_best_on_error(objective, [&] { session.callback.rethrow(); });
  result.value = detail::adopt_answer(objective, point, true);
  return result;
}

}  // namespace tickgraph::adapters
