// The cache that a simulation would write for this one network, with every size fixed.

#include <algorithm>
#include <cmath>

#include "lattice.hpp"

int main(int argc, char** argv) {
  constexpr std::size_t units = 16;
  const harness::Side side(argc, argv);
  const std::size_t length = side.setting("side");
  std::array<double, 5 * units> weight{};
  std::array<double, units> bias{};
  std::array<double, units> head{};
  std::ranges::copy(side.array<double>("layer0.weight").values, weight.begin());
  std::ranges::copy(side.array<double>("layer0.bias").values, bias.begin());
  std::ranges::copy(side.array<double>("layer1.weight").values, head.begin());
  const double head_bias = side.array<double>("layer1.bias").values[0];

  std::vector<double> spins(length * length, 1);
  const auto energy_of = [&](std::size_t site) {
    std::array<double, units> sums = bias;
    for (std::size_t i = 0; const std::size_t near : lattice::around(site, length)) {
      for (std::size_t j = 0; j < units; ++j) sums[j] += spins[near] * weight[i * units + j];
      ++i;
    }
    double energy = head_bias;
    for (std::size_t j = 0; j < units; ++j) energy += head[j] * std::tanh(sums[j]);
    return energy;
  };
  std::vector<double> energies(spins.size(), energy_of(0));
  double total = energies[0] * static_cast<double>(energies.size());

  lattice::serve(side, [&](std::size_t site, bool keeps) {
    const auto near = lattice::around(site, length);
    spins[site] = -spins[site];
    std::array<double, 5> fresh{};
    double tried = total;
    for (std::size_t i = 0; i < near.size(); ++i)
      tried += (fresh[i] = energy_of(near[i])) - energies[near[i]];
    if (!keeps) spins[site] = -spins[site];
    for (std::size_t i = 0; keeps && i < near.size(); ++i) energies[near[i]] = fresh[i];
    total = keeps ? tried : total;
    return tried;
  });
}
