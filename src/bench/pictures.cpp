#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "bench/fields.hpp"
#include "core/chart_axis.hpp"
#include "core/report.hpp"
#include "tickgraph/core/error.hpp"

namespace tickgraph::bench {
namespace {

using detail::ChartAxis;
using detail::fixed;
using detail::html;
using detail::join;

struct Point {
  double x;
  double y;
};

/// Okabe and Ito's colours, which the colour-blind can tell apart.
const char* colour(std::size_t index) {
  constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                               "#e69f00", "#56b4e9", "#444"};
  return colours.at(index % colours.size());
}

std::string short_number(double number) {
  if (number < 1e-6 || number >= 1e9) return join(static_cast<float>(number));
  const int decimals = std::max(0, 2 - static_cast<int>(std::floor(std::log10(number))));
  std::string text = fixed(number, decimals);
  if (decimals > 0) text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text;
}

bool is_drawable(double value) { return value > 1e-30 && value < 1e30; }

/// A plot on two logarithmic axes, with a legend below it.
class Picture {
 public:
  Picture(const std::vector<Point>& points, const std::string& across, const std::string& up)
      : across_(axis_for(points, &Point::x)), up_(axis_for(points, &Point::y)) {
    for (const double tick : up_.ticks) {
      body_ += join("<path stroke='#e4e4e4' d='M", left, ' ', y(tick), 'H', right, "'/>");
      label({left - 8, y(tick) + 4}, "end", short_number(tick));
    }
    for (const double tick : across_.ticks) {
      body_ += join("<path stroke='#e4e4e4' d='M", x(tick), ' ', top, 'V', bottom, "'/>");
      label({x(tick), bottom + 18}, "middle", short_number(tick));
    }
    label({(left + right) / 2, bottom + 38}, "middle", across);
    label({12, top - 14}, "start", up);
  }

  const ChartAxis& across() const { return across_; }
  const ChartAxis& up() const { return up_; }

  void line(const std::vector<Point>& points, const char* colour, bool dashed) {
    std::string path;
    for (const Point point : points)
      path += join(path.empty() ? 'M' : 'L', x(point.x), ' ', y(point.y));
    body_ += join("<path fill='none' stroke-width='2' stroke='", colour,
                  dashed ? "' stroke-dasharray='6 4" : "", "' d='", path, "'/>\n");
  }

  void dot(Point point, double radius, const char* colour, const std::string& title) {
    body_ += join("<circle cx='", x(point.x), "' cy='", y(point.y), "' r='", fixed(radius, 1),
                  "' fill-opacity='0.75' stroke='white' fill='", colour, "'><title>", html(title),
                  "</title></circle>\n");
  }

  /// Text beside a point, unless it would cover other such text.
  void note(Point point, const std::string& text) {
    const bool to_left = across_.share(point.x) > 0.6;
    const Point at{x(point.x) + (to_left ? -12 : 12), y(point.y) + 16};
    const double width = 6.5 * static_cast<double>(text.size());
    const Note added{to_left ? at.x - width : at.x, to_left ? at.x : at.x + width, at.y};
    const auto covers = [&](const Note& old) {
      return std::abs(old.y - added.y) < 13 && old.start < added.end && added.start < old.end;
    };
    if (std::ranges::any_of(notes_, covers)) return;
    notes_.push_back(added);
    label(at, to_left ? "end" : "start", text);
  }

  void legend(const char* colour, bool dashed, const std::string& text) {
    height_ += 18;
    body_ +=
        join("<path stroke-width='4' stroke='", colour, dashed ? "' stroke-dasharray='6 4" : "",
             "' d='M", left, ' ', height_ - 16, "h26'/>");
    label({left + 34, height_ - 12}, "start", text);
  }

  std::string svg() const {
    return join("<svg xmlns='http://www.w3.org/2000/svg' width='760' height='", height_,
                "' font-family='sans-serif' font-size='12' fill='#222'>",
                "<rect width='100%' height='100%' fill='white'/>\n", body_, "</svg>\n");
  }

 private:
  static constexpr double left = 64;
  static constexpr double right = 740;
  static constexpr double top = 36;
  static constexpr double bottom = 420;

  struct Note {
    double start;
    double end;
    double y;
  };

  static ChartAxis axis_for(const std::vector<Point>& points, double Point::*part) {
    if (points.empty()) return ChartAxis::covering(1, 10, true);
    const auto [low, high] = std::ranges::minmax(points, {}, part);
    const double margin = std::max(1.1, std::sqrt(3 * low.*part / high.*part));
    return ChartAxis::covering(low.*part / margin, high.*part * margin, true);
  }

  double x(double value) const { return std::round(left + (right - left) * across_.share(value)); }
  double y(double value) const { return std::round(bottom - (bottom - top) * up_.share(value)); }

  void label(Point at, const char* anchor, const std::string& text) {
    body_ += join("<text x='", at.x, "' y='", at.y, "' text-anchor='", anchor, "'>", html(text),
                  "</text>\n");
  }

  ChartAxis across_;
  ChartAxis up_;
  double height_ = bottom + 60;
  std::string body_;
  std::vector<Note> notes_;
};

std::string machine_of(const Result& row) {
  return join(row.type, ", ", row.instruction_set, ", ", row.threads,
              row.threads == 1 ? " thread" : " threads");
}

/// What one configuration of the machine can do.
struct Roof {
  double gflops = 0;
  double fastest = 0;  ///< Of the copies, in GB/s.
  double slowest = INFINITY;
};

void draw(Picture& picture, const std::string& name, const Roof& roof, const char* colour) {
  const double last = picture.across().high;
  for (const double speed : {roof.fastest, roof.slowest}) {
    const double first = std::max(picture.across().low, picture.up().low / speed);
    const double ridge = std::clamp(roof.gflops / speed, first, std::max(first, last));
    picture.line({{first, std::min(first * speed, roof.gflops)},
                  {ridge, std::min(ridge * speed, roof.gflops)},
                  {last, std::min(last * speed, roof.gflops)}},
                 colour, speed != roof.fastest);
  }
  const std::string ceilings = join(name, ": ", short_number(roof.gflops), " GFLOP/s, ");
  picture.legend(colour, false,
                 join(ceilings, "fastest copy ", short_number(roof.fastest), " GB/s"));
  if (roof.slowest == roof.fastest) return;
  picture.legend(colour, true, join("slowest copy ", short_number(roof.slowest), " GB/s"));
}

}  // namespace

std::string Results::roofline() const {
  const auto point_of = [](const Result& row) {
    return Point{row.operations / row.bytes, row.gflops()};
  };
  std::vector<const Result*> shown;
  std::vector<Point> extent;
  std::map<std::string, Roof> roofs;
  for (const Result& row : rows) {
    const Point point = point_of(row);
    const double speed = row.peak_bytes_per_second / 1e9;
    if (!std::ranges::all_of(std::array{point.x, point.y, speed, row.peak_gflops}, is_drawable))
      continue;
    shown.push_back(&row);
    extent.insert(extent.end(), {point, {row.peak_gflops / speed, row.peak_gflops}});
    Roof& roof = roofs[machine_of(row)];
    roof = {std::max(roof.gflops, row.peak_gflops), std::max(roof.fastest, speed),
            std::min(roof.slowest, speed)};
  }
  Picture picture(extent, "Operations for each byte", "GFLOP/s");
  for (std::size_t index = 0; const auto& [name, roof] : roofs)
    draw(picture, name, roof, colour(index++));
  // The costliest are the first to get a label, and a step's dot shows its share of the time.
  std::ranges::stable_sort(shown, std::greater{}, &Result::seconds);
  constexpr std::size_t most_labels = 12;
  for (std::size_t index = 0; const Result* row : shown) {
    const std::string name = join(row->step.empty() ? row->name : row->step,
                                  row->pass == "forward" ? "" : " " + row->pass);
    const auto roof = std::distance(roofs.begin(), roofs.find(machine_of(*row)));
    picture.dot(point_of(*row),
                row->step.empty() ? 5 : 2.5 + 12 * std::sqrt(std::min(row->share_of_time, 1.0)),
                colour(static_cast<std::size_t>(roof)),
                join(name, ' ', row->shapes, ": ", short_number(row->gflops()), " GFLOP/s"));
    if (index++ < most_labels && name.size() <= 48) picture.note(point_of(*row), name);
  }
  return picture.svg();
}

std::string Results::sweep() const {
  const bool by_size =
      std::ranges::any_of(rows, [&](const Result& row) { return row.size != rows[0].size; });
  std::map<std::string, std::vector<Point>> lines;
  std::vector<Point> extent;
  for (const Result& row : rows) {
    const Point point{by_size ? row.size : row.threads, row.seconds * 1e6};
    if (!row.step.empty() || !is_drawable(point.x) || !is_drawable(point.y)) continue;
    const std::string machine =
        by_size ? machine_of(row) : join(row.shapes, ", ", row.type, ", ", row.instruction_set);
    lines[join(row.name, ", ", pass_and_conditions(row), ", ", machine)].push_back(point);
    extent.push_back(point);
  }
  Picture picture(extent, by_size ? "Size" : "Threads", "Microseconds a call");
  for (std::size_t index = 0; auto& [name, points] : lines) {
    const bool dashed = index / 7 % 2 == 1;
    std::ranges::stable_sort(points, {}, &Point::x);
    picture.line(points, colour(index), dashed);
    for (const Point point : points)
      picture.dot(point, 4, colour(index), join(name, ": ", short_number(point.y), " us"));
    picture.legend(colour(index++), dashed, name);
  }
  return picture.svg();
}

}  // namespace tickgraph::bench
