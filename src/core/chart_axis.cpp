#include "core/chart_axis.hpp"

namespace tickgraph::detail {
namespace {

ChartAxis logarithmic_axis(double low, double high) {
  ChartAxis axis{low / 1.2, high * 1.2, true};
  const int first = static_cast<int>(std::floor(std::log10(low)));
  const int last = static_cast<int>(std::ceil(std::log10(high)));
  for (int power = first; power <= last; power += 1 + (last - first) / 8) {
    for (const double digit : {1, 2, 5}) {
      const double tick = digit * std::pow(10, power);
      const bool has_room = digit == 1 || last - first <= 3;
      if (has_room && tick >= axis.low && tick <= axis.high) axis.ticks.push_back(tick);
    }
  }
  return axis;
}

}  // namespace

double round_step(double range) {
  const double power = std::pow(10, std::floor(std::log10(range / 5)));
  const double steps = range / power;
  return power * (steps <= 6 ? 1 : steps <= 12 ? 2 : steps <= 30 ? 5 : 10);
}

ChartAxis ChartAxis::covering(double low, double high, bool logarithmic) {
  if (!std::isfinite(high - low)) return {};
  if (logarithmic && low > 1e-100) return logarithmic_axis(low, high);
  if (high - low <= 1e-4 * std::abs(high) + 1e-100) {
    const double margin = std::abs(high) < 1e-90 ? 1 : std::abs(high) / 10;
    low -= margin;
    high += margin;
  }
  const double step = round_step(high - low);
  const auto first = std::lround(std::floor(low / step));
  const auto last = std::lround(std::ceil(high / step));
  ChartAxis axis;
  for (auto i = first; i <= last; ++i) axis.ticks.push_back(static_cast<double>(i) * step);
  axis.low = axis.ticks.front();
  axis.high = axis.ticks.back();
  return axis;
}

}  // namespace tickgraph::detail
