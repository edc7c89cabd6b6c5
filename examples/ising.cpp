// Metropolis sampling with set_rows and trials: first a small Ising model, whose mean energy can be
// checked by going through all of its states, and then a network's energy on a large lattice.

#include <chrono>
#include <cmath>
#include <iostream>
#include <tickgraph/modules/linear.hpp>
#include <tickgraph/modules/take.hpp>
#include <tickgraph/nn/functions.hpp>
#include <tickgraph/nn/operators.hpp>
#include <tickgraph/optim/lbfgs.hpp>
#include <vector>

namespace tg = tickgraph;
namespace nn = tickgraph::nn;
using Var = tg::Var<double>;

namespace {

constexpr double temperature = 3;

/// [sites, 5]: the spin of each site of a square that wraps around, and those of its neighbours.
Var neighbourhoods(const Var& spins, int side) {
  std::vector<double> indices;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) {
      for (const auto& [right, down] : {std::pair{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}})
        indices.push_back((y + down + side) % side * side + (x + right + side) % side);
    }
  }
  return nn::Take<double>()(spins, spins.graph().constant({indices, {side * side, 5}}));
}

/// Each site has half of each of its four bonds.
Var ising_energies(const Var& near) {
  return -0.5 * nn::Slice<double>(1, 0, 1)(near) *
         nn::sum(nn::Slice<double>(1, 1)(near), 1, {.keep_dims = true});
}

/// The mean energy of a site, over the last nine tenths of the moves.
double sample(const Var& spins, const Var& energy, int moves) {
  const tg::Graph<double> g = spins.graph();
  const std::size_t sites = spins.shape()[0];
  tg::Random random(1);
  spins.set(1);
  double present = energy.item();
  double total = 0;
  for (int move = 0; move < moves; ++move) {
    const std::size_t site = random.below(sites);
    auto trial = g.trial();
    spins.set_rows(site, -spins.view()[site]);
    if (random.uniform(0, 1) < std::exp((present - energy.item()) / temperature)) {
      present = energy.item();
      trial.keep();
    }
    if (move >= moves / 10) total += present;
  }
  return total / (0.9 * moves) / static_cast<double>(sites);
}

/// The same for 4 by 4 sites, from all 65,536 states.
double enumerate() {
  double weights = 0;
  double total = 0;
  for (int state = 0; state < 1 << 16; ++state) {
    const auto spin = [&](int x, int y) { return (state >> (y % 4 * 4 + x % 4) & 1) * 2 - 1; };
    double energy = 0;
    for (int i = 0; i < 16; ++i)
      energy -= spin(i % 4, i / 4) * (spin(i % 4 + 1, i / 4) + spin(i % 4, i / 4 + 1));
    weights += std::exp(-energy / temperature);
    total += std::exp(-energy / temperature) * energy;
  }
  return total / weights / 16;
}

}  // namespace

int main() {
  const tg::Graph<double> small;
  const Var few = small.input("spins", {16});
  const double sampled = sample(few, nn::sum(ising_energies(neighbourhoods(few, 4))), 1'000'000);
  std::cout << "4 x 4 Ising model: mean energy " << sampled << " a site, exactly " << enumerate()
            << '\n';

  // A network learns a site's energy from the 32 neighbourhoods that there are.
  const nn::Linear<double> hidden(
      16, {.name = "hidden", .activation = "tanh", .bias_initializer = "ones"});
  const nn::Linear<double> head(1, {.name = "head"});
  const tg::Graph<double> lessons;
  std::vector<double> patterns;
  for (int i = 0; i < 32 * 5; ++i) patterns.push_back((i / 5 >> i % 5 & 1) * 2 - 1);
  const Var near = lessons.constant({patterns, {32, 5}});
  const Var error = nn::mse(head(hidden(near)), ising_energies(near));
  tg::Objective objective(lessons, error);
  tg::optim::lbfgs(objective);
  std::cout << "learned the energy to a squared error of " << error.item() << '\n';

  const tg::Graph<double> large;
  const Var many = large.input("spins", {128 * 128});
  const Var energy = nn::sum(head(hidden(neighbourhoods(many, 128))));
  constexpr int moves = 2'000'000;
  const auto start = std::chrono::steady_clock::now();
  const double learned = sample(many, energy, moves);
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  // Onsager's solution for an endless lattice gives -0.8173 at this temperature.
  std::cout << "128 x 128 with the network: mean energy " << learned << " a site, in "
            << time.count() / moves << " us and " << large.rows_evaluated() / moves
            << " rows a move\n";
  return std::abs(sampled - enumerate()) < 0.02 && std::abs(learned + 0.8173) < 0.02 ? 0 : 1;
}
