#pragma once

#include <algorithm>
#include <cmath>
#include <nlopt.hpp>
#include <optional>
#include <stdexcept>
#include <vector>

#include "tickgraph/adapters/callback.hpp"

namespace tickgraph::detail {

/// An objective's equalities or its inequalities, as NLopt wants them: zero, or at most zero.
class NloptConstraints {
 public:
  NloptConstraints(adapters::Callback& callback, bool equalities)
      : callback_(callback), equalities_(equalities) {
    const Objective& objective = callback.objective();
    for (std::size_t i = 0; i < objective.constraint_count(); ++i) {
      const double lower = objective.constraint_lower_bounds()[i];
      const double upper = objective.constraint_upper_bounds()[i];
      if ((lower == upper) != equalities) continue;
      if (std::isfinite(upper)) sides_.push_back({i, upper, 1});
      if (std::isfinite(lower) && !equalities) sides_.push_back({i, lower, -1});
    }
    values_.resize(objective.constraint_count());
    jacobian_.resize(sides_.empty() ? 0 : values_.size() * objective.size());
  }

  std::vector<double> tolerances() const {
    return std::vector(sides_.size(), callback_.objective().constraint_tolerance());
  }

  bool hold_at(const std::vector<double>& point) {
    if (sides_.empty()) return true;
    const Objective& objective = callback_.objective();
    objective.constraints(point.data(), values_.data(), nullptr);
    return std::ranges::all_of(sides_, [&](const Side& side) {
      const double excess = side.sign * (values_[side.index] - side.limit);
      // Relative to a large limit, which a `float` graph could not otherwise reach.
      const double allowed = objective.constraint_tolerance() * std::max(1.0, std::abs(side.limit));
      return (equalities_ ? std::abs(excess) : excess) <= allowed;
    });
  }

  static void evaluate(unsigned /*count*/, double* result, unsigned size, const double* point,
                       double* gradients, void* data) {
    NloptConstraints& self = *static_cast<NloptConstraints*>(data);
    self.callback_.guard([&](const Objective& objective) {
      objective.constraints(point, self.values_.data(),
                            gradients == nullptr ? nullptr : self.jacobian_.data());
      return 0.0;
    });
    if (self.callback_.failed()) throw nlopt::forced_stop();
    for (const Side& side : self.sides_) {
      *result++ = side.sign * (self.values_[side.index] - side.limit);
      for (std::size_t i = 0; gradients != nullptr && i < size; ++i)
        *gradients++ = side.sign * self.jacobian_[side.index * size + i];
    }
  }

 private:
  struct Side {
    std::size_t index;
    double limit;
    double sign;
  };

  adapters::Callback& callback_;
  bool equalities_;
  std::vector<Side> sides_;
  std::vector<double> values_;
  std::vector<double> jacobian_;
};

}  // namespace tickgraph::detail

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
/// The objective's bounds, if it has any, replace the solver's. Its constraints join the solver's
/// own in a copy of the solver, which must have an algorithm that takes them. At the limit of
/// precision NLopt throws; here that is the status ROUNDOFF_LIMITED or FAILURE. Success at a point
/// that breaks the objective's constraints becomes FAILURE too. The model is left at NLopt's answer
/// whatever the status, since the objective's best point knows nothing of NLopt's constraints; that
/// point serves only if the answer is not finite. Throws what the model threw, or an Error if NLopt
/// refuses its settings.
inline NloptResult minimize(nlopt::opt& solver, const Objective& objective) {
  if (solver.get_dimension() != objective.size()) {
    throw Error("minimize: NLopt's dimension must be ", objective.size(), ", got ",
                solver.get_dimension());
  }
  if (objective.bounded()) {
    solver.set_lower_bounds(objective.lower_bounds());
    solver.set_upper_bounds(objective.upper_bounds());
  }

  // NLopt can remove only all constraints at once, so ours never reach the caller's solver.
  std::optional<nlopt::opt> copy;
  nlopt::opt& used = objective.constraint_count() == 0 ? solver : copy.emplace(solver);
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
  } session{used, Callback(objective)};
  detail::NloptConstraints equalities(session.callback, true);
  detail::NloptConstraints inequalities(session.callback, false);
  used.set_min_objective(Session::evaluate, &session);

  std::vector<double> point = objective.feasible_point();
  NloptResult result;
  try {
    constexpr auto evaluate = detail::NloptConstraints::evaluate;
    if (const auto tolerances = equalities.tolerances(); !tolerances.empty())
      used.add_equality_mconstraint(evaluate, &equalities, tolerances);
    if (const auto tolerances = inequalities.tolerances(); !tolerances.empty())
      used.add_inequality_mconstraint(evaluate, &inequalities, tolerances);
    result.status = used.optimize(point, result.value);
  } catch (const std::invalid_argument& refusal) {
    throw Error("minimize: NLopt refused its settings", copy ? " or the constraints: " : ": ",
                refusal.what());
  } catch (const std::runtime_error&) {
    result.status = used.last_optimize_result();
  }
  detail::restore_best_on_error(objective, [&] { session.callback.rethrow(); });
  result.value = detail::adopt_answer(objective, point, true);
  const bool claims_success = result.status > 0 && result.status < nlopt::MAXEVAL_REACHED;
  point = objective.point();
  if (claims_success && !(equalities.hold_at(point) && inequalities.hold_at(point)))
    result.status = nlopt::FAILURE;
  return result;
}

}  // namespace tickgraph::adapters
