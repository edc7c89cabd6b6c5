#include "cli/run/chart.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "cli/text.hpp"
#include "core/chart_axis.hpp"
#include "core/report.hpp"
#include "tickgraph/core/error.hpp"

namespace tickgraph::cli {
namespace {

using detail::html;
using detail::join;

// The plot's edges, within a drawing of 460 by 270.
constexpr double left = 62;
constexpr double right = 446;
constexpr double top = 12;
constexpr double bottom = 228;

using Axis = detail::ChartAxis;

Axis epoch_axis(std::size_t rows) {
  const std::size_t last = std::max<std::size_t>(rows, 2) - 1;
  Axis axis{.high = static_cast<double>(last)};
  const auto step = static_cast<std::size_t>(std::max(1.0, detail::round_step(axis.high)));
  for (std::size_t epoch = 0; epoch <= last; epoch += step) {
    axis.ticks.push_back(static_cast<double>(epoch));
  }
  return axis;
}

Axis value_axis(const std::vector<Curve>& curves, bool may_be_logarithmic) {
  double low = std::numeric_limits<double>::infinity();
  double high = -low;
  for (const Curve& curve : curves) {
    for (const double value : curve.values) {
      if (!std::isfinite(value)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
    }
  }
  return Axis::covering(low, high, may_be_logarithmic && high > 8 * low);
}

class Plot {
 public:
  Plot(Axis epochs, Axis values) : epochs_(std::move(epochs)), values_(std::move(values)) {}

  std::string grid() const {
    std::string svg;
    for (const double tick : values_.ticks) {
      svg += join("<path class=grid d='M", left, ' ', y(tick), 'H', right, "'/><text x='", left - 8,
                  "' y='", y(tick), "' dy='4' text-anchor='end'>", rounded(tick), "</text>");
    }
    for (const double tick : epochs_.ticks) svg += label(x(tick), bottom + 18, rounded(tick));
    return svg + label(x(epochs_.high / 2), bottom + 36, "epoch");
  }

  std::string mark(std::size_t epoch) const {
    return join("<path class=mark d='M", x(static_cast<double>(epoch)), ' ', top, 'V', bottom,
                "'/>");
  }

  std::string line(const Curve& curve) const {
    constexpr std::size_t most_dots = 41;
    std::string path;
    std::string dots;
    bool joined = false;
    for (std::size_t epoch = 0; epoch < curve.values.size(); ++epoch) {
      const double value = curve.values[epoch];
      const bool from_last = std::exchange(joined, std::isfinite(value));
      if (!joined) continue;
      const std::string across = x(static_cast<double>(epoch));
      path += join(from_last ? 'L' : 'M', across, ' ', y(value));
      if (curve.values.size() > most_dots) continue;
      dots += join("<circle r='3' cx='", across, "' cy='", y(value), "'><title>", html(curve.name),
                   ", epoch ", epoch, ": ", rounded(value), "</title></circle>");
    }
    return join("<g class=c", curve.colour, "><path class=curve d='", path, "'/>", dots, "</g>");
  }

  bool logarithmic() const { return values_.logarithmic; }

 private:
  static std::string label(const std::string& across, double down, const std::string& text) {
    return join("<text x='", across, "' y='", down, "' text-anchor='middle'>", text, "</text>");
  }
  std::string x(double epoch) const {
    return detail::fixed(left + (right - left) * epochs_.share(epoch), 1);
  }
  std::string y(double value) const {
    return detail::fixed(bottom - (bottom - top) * values_.share(value), 1);
  }

  Axis epochs_;
  Axis values_;
};

}  // namespace

std::string chart(const std::string& title, const std::vector<Curve>& curves,
                  std::optional<std::size_t> marked) {
  const Plot plot(epoch_axis(curves.front().values.size()),
                  value_axis(curves, title != "accuracy"));
  std::string legend;
  std::string svg = plot.grid() + (marked ? plot.mark(*marked) : "");
  for (const Curve& curve : curves) {
    if (curve.name != title) {
      legend += join(" <span><i class=c", curve.colour, "></i>", html(curve.name), "</span>");
    }
    svg += plot.line(curve);
  }
  return join("<figure><figcaption><b>", html(title), "</b>",
              plot.logarithmic() ? " <small>log scale</small>" : "", legend,
              "</figcaption><svg viewBox='0 0 460 270' role='img' aria-label='", html(title),
              " by epoch'>", svg, "</svg></figure>\n");
}

}  // namespace tickgraph::cli
