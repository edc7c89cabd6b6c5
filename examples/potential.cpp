// Fits a pair potential to the energies and forces of small clusters of atoms.
//
// The network maps one distance to an energy. The forces are the gradient of the total energy by
// the positions, so training on them differentiates that gradient again. The data comes from a
// Morse potential, against which the fit is measured.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <vector>

#include "tickgraph/modules/linear.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/optim/lbfgs.hpp"
#include "tickgraph/transform/derivatives.hpp"

namespace tg = tickgraph;
namespace nn = tickgraph::nn;

namespace {

constexpr std::size_t clusters = 60;
constexpr std::size_t atoms = 4;

double morse(double r) { return std::pow(1 - std::exp(2 * (1 - r)), 2) - 1; }
double morse_slope(double r) { return 4 * (1 - std::exp(2 * (1 - r))) * std::exp(2 * (1 - r)); }

struct Data {
  std::vector<double> positions;
  std::vector<double> energies = std::vector<double>(clusters);
  std::vector<double> forces = std::vector<double>(clusters * atoms * 3);
  std::vector<double> first, second;  ///< The atoms of each pair.
};

/// Shaken tetrahedra of several sizes.
Data make_data() {
  constexpr std::array<double, atoms * 3> corners{1, 1, 1, 1, -1, -1, -1, 1, -1, -1, -1, 1};
  Data data;
  for (std::size_t i = 0; i < atoms; ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      data.first.push_back(static_cast<double>(i));
      data.second.push_back(static_cast<double>(j));
    }
  }
  tg::Random random(1);
  for (std::size_t cluster = 0; cluster < clusters; ++cluster) {
    const double size = 0.32 + 0.5 * static_cast<double>(cluster) / clusters;
    for (const double corner : corners)
      data.positions.push_back(size * corner + 0.05 * random.normal());
    for (std::size_t pair = 0; pair < data.first.size(); ++pair) {
      const auto a = (cluster * atoms + static_cast<std::size_t>(data.first[pair])) * 3;
      const auto b = (cluster * atoms + static_cast<std::size_t>(data.second[pair])) * 3;
      const auto gap = [&](std::size_t k) { return data.positions[a + k] - data.positions[b + k]; };
      const double r = std::hypot(gap(0), gap(1), gap(2));
      data.energies[cluster] += morse(r);
      for (std::size_t k = 0; k < 3; ++k) {
        data.forces[a + k] -= morse_slope(r) * gap(k) / r;
        data.forces[b + k] += morse_slope(r) * gap(k) / r;
      }
    }
  }
  return data;
}

}  // namespace

int main() {
  const Data data = make_data();
  const nn::Linear<double> hidden(12, {.activation = "tanh"});
  const nn::Linear<double> head(1);
  const auto potential = [&](const tg::Var<double>& r) { return head(hidden(2 * r - 3)); };

  const tg::Graph<double> g;
  const auto positions = g.input("positions", {tg::any, atoms, 3});
  const auto gaps = nn::take(positions, g.constant(data.first), 1) -
                    nn::take(positions, g.constant(data.second), 1);
  const auto distances = nn::sqrt(nn::sum(nn::square(gaps), -1, {.keep_dims = true}));
  const auto energies = nn::sum(potential(distances), {1, 2});
  const auto forces = -tg::grad(nn::sum(energies), positions);

  positions.set(data.positions);
  const auto energy_error = nn::mse(energies, data.energies);
  const auto force_error = nn::mse(forces, g.constant({data.forces, {clusters, atoms, 3}}));
  tg::optim::lbfgs(tg::Objective(g, energy_error + force_error), {.history = 50});
  std::printf("Root mean square errors: energy %.1e, force %.1e\n\n",
              std::sqrt(energy_error.item()), std::sqrt(force_error.item()));

  const auto r = g.input("r", {1});
  const auto fitted = potential(r);
  double worst = 0;
  std::printf("distance    fitted     Morse\n");
  for (const double distance : {0.9, 1.0, 1.2, 1.5, 1.8, 2.2}) {
    r.set(distance);
    std::printf("%8.1f %9.4f %9.4f\n", distance, fitted.item(), morse(distance));
    worst = std::max(worst, std::abs(fitted.item() - morse(distance)));
  }
  return worst < 2e-3 ? 0 : 1;
}
