#pragma once

#include <cstddef>
#include <functional>

namespace tickgraph::detail {

/// A function of a step's length, at one length.
struct LinePoint {
  double step = 0;
  double value = 0;
  double slope = 0;
};

struct LineSearch {
  LinePoint start;  ///< At step 0, with a negative slope.
  double first_step = 1;
  double rounding = 0;  ///< Values this close cannot be told apart, so their slopes decide.
  std::size_t max_evaluations = 0;
  std::function<LinePoint(double step)> evaluate;
  std::function<void()> keep;  ///< Hears that the last point evaluated is the best so far.
};

struct LineResult {
  bool found = false;    ///< The last point that was kept is a step forward.
  bool blocked = false;  ///< The search ended against a point that is not finite.
};

/// Looks for a step that meets the strong Wolfe conditions. Failing that, it settles for one that
/// lowers the value enough.
LineResult search_line(const LineSearch& search);

}  // namespace tickgraph::detail
