#pragma once

#include <array>
#include <cstddef>
#include <random>
#include <string>
#include <vector>

#include "harness/side.hpp"

namespace lattice {

/// A site of a square that wraps around, and its four neighbours.
inline std::array<std::size_t, 5> around(std::size_t site, std::size_t side) {
  const std::size_t column = site % side;
  const std::size_t start = site - column;
  const std::size_t count = side * side;
  return {site, column + 1 == side ? start : site + 1, column == 0 ? start + side - 1 : site - 1,
          site + side >= count ? column : site + side,
          site < side ? count - side + column : site - side};
}

/// Checks, then times, `move(site, keeps)`. That flips a site's spin, returns the whole energy, and
/// takes the flip back unless it keeps it. All spins start at 1.
template <class Move>
void serve(const harness::Side& side, Move&& move) {
  const std::size_t count = side.setting("side") * side.setting("side");
  std::minstd_rand random;
  const auto step = [&](std::size_t /*index*/) {
    const auto draw = random();
    return move(draw / 2 % count, draw % 2 == 0);
  };
  std::vector<double> energies(2000);
  for (double& energy : energies) energy = step(0);
  side.result("energies of " + std::to_string(count), energies);
  [[maybe_unused]] volatile double energy = 0;
  side.serve([&](std::size_t index) { energy = step(index); });
}

}  // namespace lattice
