// Learns a pendulum's dynamics, and then swings it up by model-predictive control through IPOPT.
//
// The motor is too weak to lift the pendulum, so the controller must swing it back and forth. At
// each step it plans the next torques on the learned model, applies the first, and plans again.

#include <chrono>
#include <cmath>
#include <cstdio>
#include <vector>

#include "tickgraph/adapters/ipopt.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/optim/lbfgs.hpp"

namespace tg = tickgraph;
namespace nn = tickgraph::nn;
using Var = tg::Var<double>;
using Clock = std::chrono::steady_clock;

namespace {

constexpr double step = 0.1;       // seconds
constexpr double most_torque = 4;  // Gravity's is up to 10.
constexpr double most_speed = 7;
constexpr std::size_t horizon = 25;

/// The real pendulum, which the controller never sees. The angle is 0 where it hangs down.
double true_acceleration(double angle, double speed, double torque) {
  return torque - 10 * std::sin(angle) - 0.1 * speed;
}

struct Model {
  Var acceleration(const Var& angle, const Var& speed, const Var& torque) const {
    const Var seen = nn::concatenate({sin(angle), cos(angle), speed / 8, torque / 4});
    return 10 * head(hidden(seen));
  }

  nn::Linear<double> hidden{16, {.name = "hidden", .activation = "tanh"}};
  nn::Linear<double> head{1, {.name = "head"}};
};

Model learn() {
  tg::Random random(1);
  std::vector<double> angles, speeds, torques, measured;
  for (int sample = 0; sample < 400; ++sample) {
    angles.push_back(3 * random.normal());
    speeds.push_back(4 * random.normal());
    torques.push_back(3 * random.normal());
    measured.push_back(true_acceleration(angles.back(), speeds.back(), torques.back()));
  }
  const tg::Graph<double> g;
  const auto column = [&](const std::vector<double>& values) {
    return g.constant({values, {values.size(), 1}});
  };
  Model model;
  const Var loss = nn::mse(model.acceleration(column(angles), column(speeds), column(torques)),
                           column(measured));
  const double error = std::sqrt(tg::optim::lbfgs(tg::Objective(g, loss)).value);
  std::printf("Learned the acceleration to within %.1e\n\n", error);
  return model;
}

}  // namespace

int main() {
  const Model model = learn();

  const tg::Graph<double> g;
  const Var now = g.input("now", {2});
  const Var plan = g.input("torques", {horizon});
  Var angle = nn::slice(now, 0, 0, 1);
  Var speed = nn::slice(now, 0, 1, 2);
  Var cost = 0.002 * nn::sum(plan * plan);
  std::vector<Var> speeds;
  for (const Var& torque : nn::split(plan, horizon)) {
    speed += step * model.acceleration(angle, speed, torque);
    angle += step * speed;
    cost += 1 + cos(angle) + 0.005 * speed * speed;
    speeds.push_back(speed);
  }
  nn::concatenate(speeds).named("speeds");

  std::vector<double> torques(horizon, 1);
  plan.set(torques);
  const tg::Objective f(g, cost,
                        {.bounds = {{"torques", -most_torque, most_torque}},
                         .over = {"torques"},
                         .constraints = {{"speeds", -most_speed, most_speed}}});
  const Ipopt::SmartPtr<Ipopt::IpoptApplication> ipopt = IpoptApplicationFactory();
  ipopt->Options()->SetIntegerValue("print_level", 0);
  ipopt->Options()->SetStringValue("sb", "yes");
  ipopt->Options()->SetNumericValue("tol", 1e-6);
  ipopt->Initialize();

  constexpr int solves = 60;
  std::vector<double> state = {0, 0};
  std::chrono::duration<double> total{};
  double ours = 0;
  bool all_solved = true;
  std::printf("time   angle   speed  torque\n");
  for (int i = 0; i < solves; ++i) {
    now.set(state);
    const Clock::time_point start = Clock::now();
    const auto result = tg::adapters::minimize(*ipopt, f);
    total += Clock::now() - start;
    ours += result.evaluation_seconds;
    all_solved = all_solved && result.status == Ipopt::Solve_Succeeded;

    torques = f.point();
    if (i % 4 == 0)
      std::printf("%4.1f %7.3f %7.3f %7.3f\n", i * step, state[0], state[1], torques[0]);
    state[1] += step * true_acceleration(state[0], state[1], torques[0]);
    state[0] += step * state[1];
    // The rest of this plan is the first guess for the next.
    torques.erase(torques.begin());
    torques.push_back(torques.back());
    f.assign(torques);
  }
  std::printf("\nA solve takes %.1f ms, of which tickgraph has %.0f%%\n",
              total.count() / solves * 1e3, 100 * ours / total.count());
  const bool upright = std::cos(state[0]) < -0.9999 && std::abs(state[1]) < 0.01;
  std::printf("The pendulum %s\n", upright ? "stands upright" : "has not come up");
  return all_solved && upright ? 0 : 1;
}
