#pragma once

#include <cmath>
#include <exception>
#include <limits>
#include <span>
#include <utility>

#include "tickgraph/optim/objective.hpp"

namespace tickgraph::adapters {

/// An objective as a C function and a `void*`.
///
///     tg::adapters::Callback callback(f);
///     c_solver(f.size(), x, tg::adapters::Callback::function, &callback);
///     callback.rethrow();
///
/// No exception may cross C code. So after one, every call gives NaN until `rethrow`.
class Callback {
 public:
  explicit Callback(const Objective& objective) : objective_(objective) {}

  /// `data` points to a Callback, and `gradient` may be null. This is NLopt's `nlopt_func`.
  static double function(unsigned size, const double* point, double* gradient,
                         void* data) noexcept {
    return static_cast<Callback*>(data)->guard([&](const Objective& objective) {
      if (size != objective.size()) {
        throw Error("Callback: a point has ", objective.size(), " entries, got ", size);
      }
      return objective(point, gradient);
    });
  }

  /// Returns `call(objective)` under the same rule, for a solver that wants another signature.
  template <class Call>
  double guard(const Call& call) noexcept {
    try {
      if (!failed()) return call(objective_);
    } catch (...) {
      error_ = std::current_exception();
    }
    return std::numeric_limits<double>::quiet_NaN();
  }

  const Objective& objective() const { return objective_; }

  /// Whether an exception is waiting.
  bool failed() const { return error_ != nullptr; }

  /// Throws the exception that is waiting, if any, and forgets it.
  void rethrow() {
    if (failed()) std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  Objective objective_;
  std::exception_ptr error_;
};

}  // namespace tickgraph::adapters

namespace tickgraph::detail {

inline void refuse_constraints(const Objective& objective, const char* solver) {
  if (objective.constraint_count() != 0)
    throw Error("minimize: ", solver, " cannot keep to constraints; IPOPT and NLopt can");
}

/// If `action` throws, the model goes to the best point instead of staying at some wild trial.
template <class Action>
void restore_best_on_error(const Objective& objective, const Action& action) {
  try {
    action();
  } catch (...) {
    if (std::isfinite(objective.best_value())) objective.restore_best();
    throw;
  }
}

/// Puts the model at a solver's answer and returns its value. If the solver does not vouch for it,
/// or it is not finite, the best point takes its place.
inline double adopt_answer(const Objective& objective, std::span<const double> answer,
                           bool usable) {
  const double value = objective(answer.data());
  const bool has_best = std::isfinite(objective.best_value());
  return (usable && std::isfinite(value)) || !has_best ? value : objective.restore_best();
}

}  // namespace tickgraph::detail
