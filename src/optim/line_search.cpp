#include "optim/line_search.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace tickgraph::detail {
namespace {

// The usual constants of the Wolfe conditions for quasi-Newton methods.
constexpr double least_decrease = 1e-4;
constexpr double most_slope = 0.9;

constexpr double growth = 4;
constexpr double margin = 0.1;  // Each trial shrinks the bracket by at least this share.

bool finite(const LinePoint& point) {
  return std::isfinite(point.value) && std::isfinite(point.slope);
}

/// Where the cubic through two points has its minimum, as a share of the way from `a` to `b`.
double cubic_minimum(const LinePoint& a, const LinePoint& b) {
  const double width = b.step - a.step;
  const double first = a.slope * width;
  const double last = b.slope * width;
  const double rise = b.value - a.value;
  const double square = 3 * rise - 2 * first - last;
  const double cube = first + last - 2 * rise;
  return -first / (square + std::sqrt(square * square - 3 * cube * first));
}

double step_between(const LinePoint& low, const LinePoint& high, double rounding) {
  const bool level = std::abs(high.value - low.value) <= rounding;
  double share = level ? low.slope / (low.slope - high.slope) : cubic_minimum(low, high);
  // Toward a wall, halving closes in fastest, but first some finite step must be found.
  if (!finite(high) || !(share >= 0 && share <= 1)) share = low.step == 0 ? 1 / growth : 0.5;
  return std::lerp(low.step, high.step, std::clamp(share, margin, 1 - margin));
}

}  // namespace

LineResult search_line(const LineSearch& search) {
  const LinePoint& start = search.start;
  LinePoint low = start;          // The best so far. It slopes down toward `high`.
  std::optional<LinePoint> high;  // Once there is one, a minimum or a wall lies between them.
  double step = search.first_step;
  for (std::size_t count = 0; count < search.max_evaluations; ++count) {
    const LinePoint trial = search.evaluate(step);
    const double enough = std::min(low.value, start.value + least_decrease * step * start.slope);
    const bool level = std::abs(trial.value - start.value) <= search.rounding &&
                       trial.value <= low.value + search.rounding;
    if (!finite(trial) || !(trial.value <= enough || level)) {
      high = trial;
    } else {
      search.keep();
      if (std::abs(trial.slope) <= -most_slope * start.slope) return {.found = true};
      if (trial.slope * (trial.step - low.step) > 0) high = low;
      low = trial;
    }
    step = high ? step_between(low, *high, search.rounding) : step * growth;
    if (step == low.step || (high && step == high->step)) break;
  }
  return {.found = low.value < start.value - search.rounding, .blocked = high && !finite(*high)};
}

}  // namespace tickgraph::detail
