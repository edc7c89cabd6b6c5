// Solves a Poisson problem on the unit square with a network, and draws the result as poisson.svg.
//
// The network's Laplacian is a Var like any other, so the equation itself is the loss. The problem
// is made from its solution, which is known for that reason and is used only to measure the error.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <numbers>
#include <vector>

#include "tickgraph/modules/linear.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/optim/lbfgs.hpp"
#include "tickgraph/transform/derivatives.hpp"

namespace tg = tickgraph;
namespace nn = tickgraph::nn;
using std::numbers::pi;

namespace {

constexpr int cells = 40;  // along each side of a picture

/// The centres of the cells of a grid, row by row.
std::vector<double> grid(int count) {
  std::vector<double> points;
  for (int row = 0; row < count; ++row) {
    for (int column = 0; column < count; ++column)
      points.insert(points.end(), {(column + 0.5) / count, (row + 0.5) / count});
  }
  return points;
}

/// Red above zero and blue below.
void draw(std::ostream& out, int left, const char* title, tg::View<const double> values) {
  const double limit = std::max(std::ranges::max(values), -std::ranges::min(values));
  out.precision(2);
  out << "<text x='" << left << "' y='22'>" << title << ", from " << -limit << " to " << limit
      << "</text>\n";
  for (int i = 0; i < cells * cells; ++i) {
    const auto fade = std::lround(255 * (1 - std::abs(values[i]) / limit));
    out << "<rect width='8' height='8' x='" << left + i % cells * 8 << "' y='"
        << 344 - i / cells * 8 << "' fill='rgb(" << (values[i] > 0 ? 255 : fade) << ',' << fade
        << ',' << (values[i] > 0 ? fade : 255) << ")'/>\n";
  }
}

}  // namespace

int main(int argc, char** argv) {
  const tg::Graph<double> g;
  const auto point = g.input("point", {tg::any, 2});
  const auto x = nn::slice(point, 1, 0, 1);
  const auto y = nn::slice(point, 1, 1, 2);
  const auto exact = nn::sin(pi * x) * nn::sin(2 * pi * y);
  const auto source = -5 * pi * pi * exact;

  auto hidden = 2 * point - 1;
  for (int layer = 0; layer < 2; ++layer)
    hidden = nn::Linear<double>(24, {.activation = "tanh"})(hidden);
  // The factor makes u zero on the boundary, whatever the weights.
  const auto u = nn::Linear<double>(1)(hidden) * (16 * x * (1 - x) * y * (1 - y));

  point.set(grid(20));
  const tg::Objective residual(g, nn::mse(tg::laplacian(u, point), source));
  const auto fit = tg::optim::lbfgs(residual, {.history = 50});

  point.set(grid(cells));
  const auto error = u - exact;
  const double relative = nn::sqrt(nn::sum(error * error) / nn::sum(exact * exact)).item();
  std::printf("%zu iterations, mean squared residual %.1e, relative error %.1e\n", fit.iterations,
              fit.value, relative);

  const char* path = argc > 1 ? argv[1] : "poisson.svg";
  std::ofstream svg(path);
  svg << "<svg xmlns='http://www.w3.org/2000/svg' width='700' height='370' font-size='14' "
         "font-family='sans-serif' shape-rendering='crispEdges'>\n"
         "<rect width='700' height='370' fill='white'/>\n";
  draw(svg, 20, "Solution", u.view());
  draw(svg, 360, "Error", error.view());
  svg << "</svg>\n" << std::flush;
  std::printf(svg ? "Wrote %s\n" : "Could not write %s\n", path);
  return svg && relative < 1e-3 ? 0 : 1;
}
