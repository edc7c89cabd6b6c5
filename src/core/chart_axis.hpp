#pragma once

#include <cmath>
#include <vector>

namespace tickgraph::detail {

/// An axis of a picture: it maps values to places, and has round values to mark.
struct ChartAxis {
  /// From a little below `low` to a little above `high`. It is linear unless both are positive.
  static ChartAxis covering(double low, double high, bool logarithmic);

  /// 0 at the low end, and 1 at the high one.
  double share(double value) const {
    return logarithmic ? std::log(value / low) / std::log(high / low)
                       : (value - low) / (high - low);
  }

  double low = 0;
  double high = 1;
  bool logarithmic = false;
  std::vector<double> ticks = {};
};

/// 1, 2 or 5 times a power of ten, so that about five steps cover the range.
double round_step(double range);

}  // namespace tickgraph::detail
