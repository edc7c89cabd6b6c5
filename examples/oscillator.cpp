// Finds the constants of a driven Duffing oscillator from a noisy recording of its position:
//
//     x'' = force - damping x' - stiffness x - hardening x^3
//
// One time step is a small graph with two delays. Scan runs it over the recording, and L-BFGS fits
// the constants by backpropagation through time.

#include <cmath>
#include <iostream>
#include <vector>

#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/nn/scan.hpp"
#include "tickgraph/optim/lbfgs.hpp"

namespace tg = tickgraph;
namespace nn = tickgraph::nn;

int main() {
  constexpr std::size_t steps = 400;
  constexpr double dt = 0.05;
  const std::vector<double> truth = {0.4, 2.0, 0.7};

  // The recording comes from a plain simulation.
  std::vector<double> forces;
  std::vector<double> recording;
  tg::Random random;
  for (double x = 0, v = 0, time = 0; recording.size() < steps; time += dt) {
    forces.push_back(std::sin(1.1 * time) + std::sin(2.3 * time));
    v += dt * (forces.back() - truth[0] * v - truth[1] * x - truth[2] * x * x * x);
    x += dt * v;
    recording.push_back(x + 0.01 * random.normal());
  }

  const tg::Graph<double> g;
  const auto body = g.child();
  const auto damping = body.parameter("damping", 1.0);
  const auto stiffness = body.parameter("stiffness", 1.0);
  const auto hardening = body.parameter("hardening", 0.0);
  const auto force = body.input("force", {tg::any, 1});
  const auto x = body.delay({tg::any, 1});
  const auto v = body.delay({tg::any, 1});
  const auto next_v = v + dt * (force - damping * v - stiffness * x - hardening * x * x * x);
  const auto next_x = x + dt * next_v;
  v.feed(next_v);
  x.feed(next_x);

  const auto positions = nn::Scan(force, next_x)(g.constant({forces, {1, steps, 1}}));
  const auto loss = nn::mse(positions, g.constant({recording, {1, steps, 1}}));

  const tg::Objective f(g, loss, {.bounds = {{.name = "*", .lower = 0}}});
  std::cout << tg::optim::lbfgs(f) << '\n';

  bool all_close = true;
  const std::vector<double> found = f.point();
  for (std::size_t i = 0; i < f.size(); ++i) {
    std::cout << f.layout()[i].name << " = " << found[i] << ", truly " << truth[i] << '\n';
    all_close = all_close && std::abs(found[i] - truth[i]) < 0.02;
  }
  return all_close ? 0 : 1;
}
