#include "tickgraph/optim/lbfgs.hpp"

#include <algorithm>
#include <cmath>
#include <ostream>
#include <utility>

#include "kernels/reduce.hpp"
#include "optim/checks.hpp"
#include "optim/curvature.hpp"
#include "optim/line_search.hpp"

namespace tickgraph::optim {
namespace {

using Status = LBFGSStatus;

// Enough to grow or shrink a step by the whole precision of a double.
constexpr std::size_t evaluations_per_search = 30;

// A loss is a sum of many rounded terms, so it is uncertain by several units in the last place.
constexpr double rounding_units = 8;

// The gradient does not fall steadily, so one iteration without a new low says nothing.
constexpr std::size_t patience = 20;

struct Iterate {
  std::vector<double> point;
  std::vector<double> gradient;
  double value = 0;
};

/// One run. With bounds, steps follow the path that the box makes of a line, and entries that the
/// gradient presses against a bound sit out.
class Solver {
 public:
  Solver(const Objective& objective, const LBFGSOptions& options)
      : objective_(objective),
        options_(options),
        lower_(objective.lower_bounds()),
        upper_(objective.upper_bounds()),
        curvature_(options.history),
        current_{objective.feasible_point(), std::vector<double>(objective.size())},
        trial_(current_),
        next_(current_),
        direction_(objective.size()) {}

  LBFGSResult run() {
    current_.value = objective_(current_.point.data(), current_.gradient.data());
    result_.evaluations = 1;
    lowest_ = current_;
    describe(current_);
    if (!std::isfinite(result_.value + result_.gradient)) result_.status = Status::not_finite;
    record_ = result_;
    try {
      while (result_.status == Status::running) result_.status = iterate();
    } catch (...) {
      objective_.assign(answer().point);
      throw;
    }
    describe(answer());
    objective_.assign(answer().point);
    return result_;
  }

 private:
  double rounding() const {
    return rounding_units * objective_.epsilon() * std::abs(current_.value);
  }

  /// Near a minimum the latest point is the better one, even if rounding has made another lower.
  const Iterate& answer() const {
    const double slack = result_.status == Status::not_finite ? 0 : rounding();
    return lowest_.value < current_.value - slack ? lowest_ : current_;
  }

  /// Whether a bound keeps an entry from moving in the direction of this sign.
  bool held(const Iterate& at, std::size_t i, double sign) const {
    return sign < 0 ? at.point[i] <= lower_[i] : sign > 0 && at.point[i] >= upper_[i];
  }

  double downhill(const Iterate& at, std::size_t i) const {
    return held(at, i, -at.gradient[i]) ? 0 : -at.gradient[i];
  }

  void describe(const Iterate& at) {
    result_.value = at.value;
    result_.gradient = 0;
    for (std::size_t i = 0; i < at.point.size() && !std::isnan(result_.gradient); ++i) {
      result_.gradient = std::max(std::abs(downhill(at, i)), result_.gradient);
    }
  }

  /// Not finite if any entry of the gradient is not.
  double slope(const Iterate& at) const {
    double sum = 0;
    for (std::size_t i = 0; i < direction_.size(); ++i) {
      sum += at.gradient[i] * (held(at, i, direction_[i]) ? 0 : direction_[i]);
    }
    return sum;
  }

  void choose_direction() {
    for (std::size_t i = 0; i < direction_.size(); ++i) direction_[i] = downhill(current_, i);
    curvature_.apply(direction_);
    for (std::size_t i = 0; i < direction_.size(); ++i) {
      if (held(current_, i, -current_.gradient[i])) direction_[i] = 0;
    }
    if (!curvature_.empty()) return;
    // Nothing is known of the scale yet, so the first trial is one unit away.
    for (double& entry : direction_) entry /= result_.gradient;
    const double length = std::sqrt(kernels::squared_norm(direction_.data(), direction_.size()));
    for (double& entry : direction_) entry /= length;
  }

  detail::LinePoint try_step(double step) {
    for (std::size_t i = 0; i < direction_.size(); ++i) {
      trial_.point[i] = std::clamp(current_.point[i] + step * direction_[i], lower_[i], upper_[i]);
    }
    trial_.value = objective_(trial_.point.data(), trial_.gradient.data());
    ++result_.evaluations;
    if (std::isfinite(trial_.value) && trial_.value < lowest_.value) lowest_ = trial_;
    return {step, trial_.value, slope(trial_)};
  }

  std::size_t evaluations_left() const { return options_.max_evaluations - result_.evaluations; }

  detail::LineResult search() {
    choose_direction();
    const detail::LinePoint start{0, current_.value, slope(current_)};
    if (!(start.slope < 0)) return {};
    return detail::search_line({
        .start = start,
        .rounding = rounding(),
        .max_evaluations = std::min(evaluations_per_search, evaluations_left()),
        .evaluate = [this](double step) { return try_step(step); },
        .keep = [this] { std::swap(next_, trial_); },
    });
  }

  void advance() {
    auto& [step, change, unused] = trial_;
    for (std::size_t i = 0; i < step.size(); ++i) {
      step[i] = next_.point[i] - current_.point[i];
      const bool sat_out = step[i] == 0 && (held(next_, i, -1) || held(next_, i, 1));
      change[i] = sat_out ? 0 : next_.gradient[i] - current_.gradient[i];
    }
    curvature_.add(step, change);
    std::swap(current_, next_);
    describe(current_);
    ++result_.iterations;
    if (result_.value < record_.value - rounding() || result_.gradient < record_.gradient) {
      record_ = result_;
    }
  }

  Status iterate() {
    if (result_.gradient <= options_.gradient_tolerance) return Status::converged;
    if (result_.iterations >= options_.max_iterations) return Status::iteration_limit;
    if (result_.iterations >= record_.iterations + patience) return Status::no_progress;

    const detail::LineResult line = search();
    if (!line.found) {
      if (evaluations_left() == 0) return Status::evaluation_limit;
      if (curvature_.empty()) return line.blocked ? Status::not_finite : Status::no_progress;
      curvature_.clear();
      return Status::running;
    }
    const double before = current_.value;
    advance();
    if (options_.on_iteration) {
      objective_.assign(current_.point);
      if (!options_.on_iteration(result_)) return Status::stopped;
    }
    const bool small =
        std::abs(before - current_.value) < options_.value_tolerance * std::abs(before);
    const bool settled = small && !line.blocked && result_.gradient > options_.gradient_tolerance;
    return settled ? Status::small_decrease : Status::running;
  }

  const Objective& objective_;
  const LBFGSOptions& options_;
  const std::vector<double>& lower_;
  const std::vector<double>& upper_;
  detail::Curvature curvature_;
  Iterate current_;
  Iterate trial_;
  Iterate next_;
  Iterate lowest_;
  std::vector<double> direction_;
  LBFGSResult result_;
  LBFGSResult record_;  ///< From the last iteration that lowered the value or the gradient.
};

}  // namespace

LBFGSResult lbfgs(const Objective& objective, const LBFGSOptions& options) {
  const detail::Checks check{"lbfgs"};
  if (options.max_evaluations != any) check.count("max_evaluations", options.max_evaluations);
  check.not_negative("gradient_tolerance", options.gradient_tolerance);
  check.not_negative("value_tolerance", options.value_tolerance);
  check.count("history", options.history);
  if (objective.constraint_count() != 0)
    throw Error("lbfgs: it cannot keep to constraints; IPOPT and NLopt can");
  return Solver(objective, options).run();
}

std::string to_string(LBFGSStatus status) {
  switch (status) {
    case Status::running:
      return "running";
    case Status::converged:
      return "converged";
    case Status::small_decrease:
      return "the decrease fell below its tolerance";
    case Status::no_progress:
      return "found no further progress";
    case Status::not_finite:
      return "met a value or gradient that is not finite";
    case Status::iteration_limit:
      return "reached the iteration limit";
    case Status::evaluation_limit:
      return "reached the evaluation limit";
    case Status::stopped:
      return "stopped on request";
  }
  return "unknown";
}

std::ostream& operator<<(std::ostream& out, LBFGSStatus status) { return out << to_string(status); }

std::ostream& operator<<(std::ostream& out, const LBFGSResult& result) {
  return out << result.status << ": value " << result.value << ", gradient " << result.gradient
             << ", after " << result.iterations << " iterations and " << result.evaluations
             << " evaluations";
}

}  // namespace tickgraph::optim
