#include "tickgraph/optim/rules.hpp"

#include <fstream>
#include <functional>
#include <iterator>
#include <map>
#include <sstream>

#include "optim/pattern.hpp"
#include "optim/problems.hpp"
#include "support/allocations.hpp"
#include "tickgraph/transform/check.hpp"

namespace tickgraph::testing {
namespace {

using namespace optim;

/// The problem of trajectories.py.
template <class T = double>
struct Descent {
  void run(const Optimizer<T>& optimizer, int steps) const {
    for (int step = 0; step < steps; ++step) {
      g.backward(loss);
      optimizer.step();
    }
  }
  std::vector<T> values() const { return {flat.values().begin(), flat.values().end()}; }

  Graph<T> g;
  Var<T> w = g.parameter("w", {0.5, -1.5, 2.0, 0.25, -0.75});
  Var<T> b = g.parameter("b", {1.0, -0.5});
  Var<T> of_w = nn::sum(nn::tanh(w));
  Var<T> loss = of_w + nn::sum(w * w) * nn::sum(b * b);
  Flat<T> flat = g.flatten();
};

template <class T>
std::map<std::string, Optimizer<T>> all_optimizers(const Flat<T>& flat) {
  const std::vector<Group> groups = {{.name = "*", .weight_decay = 0.3},
                                     {.name = "b", .rate_factor = 0.1, .weight_decay = 0}};
  return {
      {"sgd", SGD(flat)},
      {"sgd_momentum", SGD(flat, {.learning_rate = 0.02, .momentum = 0.9, .weight_decay = 0.1})},
      {"sgd_nesterov", SGD(flat, {.learning_rate = 0.02, .momentum = 0.8, .nesterov = true})},
      {"adam", Adam(flat)},
      {"adam_tuned", Adam(flat, {0.1, 0.8, 0.9, 1e-3, 0.2})},
      {"adamw", AdamW(flat)},
      {"rmsprop", RMSprop(flat)},
      {"rmsprop_tuned", RMSprop(flat, {1e-2, 0.9, 1e-3, 0.5, true, 0.1})},
      {"adagrad", Adagrad(flat)},
      {"adagrad_tuned", Adagrad(flat, {0.2, 1e-2, 0.1})},
      {"adadelta", AdaDelta(flat)},
      {"adadelta_tuned", AdaDelta(flat, {0.5, 0.7, 1e-2, 0.1})},
      {"groups", AdamW(flat, {.learning_rate = 0.1, .groups = groups})},
      {"clipped", SGD(flat, {.learning_rate = 0.02, .weight_decay = 0.1, .clip_norm = 12})},
      {"step_decay", SGD(flat, {.learning_rate = 0.02, .schedule = step_decay(5, 0.5)})},
      {"warm_cosine", SGD(flat, {.learning_rate = 0.02, .schedule = warm_up(4, cosine(8, 0.1))})},
      {"thawed", AdamW(flat, {.learning_rate = 0.1})},
  };
}

std::map<std::string, Point> pytorch_trajectories() {
  std::map<std::string, Point> paths;
  std::ifstream file("tests/optim/trajectories.txt");
  for (std::string name, line; file >> name && std::getline(file, line);) {
    std::istringstream numbers(line);
    paths[name].assign(std::istream_iterator<double>(numbers), {});
  }
  return paths;
}

TEST_CASE_TEMPLATE("every rule, group, clip and schedule follows PyTorch", T, float, double) {
  const auto expected = pytorch_trajectories();
  const Descent<T> problem;
  const std::vector<T> start = problem.values();
  for (const auto& entry : all_optimizers(problem.flat)) {
    INFO(entry.first);
    problem.flat.assign(start);
    if (entry.first == "thawed") problem.g.parameter("b").freeze();
    Point path;
    for (int step = 0; step < 12; ++step) {
      if (step == 4) problem.g.parameter("b").unfreeze();
      problem.run(entry.second, 1);
      for (const T value : problem.values()) {
        if (step % 3 == 2) path.push_back(value);
      }
    }
    check_near(path, expected.at(entry.first), std::same_as<T, float> ? 3e-6 : 1e-13);
  }
}

TEST_CASE("a restored optimizer goes on bit for bit") {
  const Descent<float> first;
  const Descent<float> second;
  const std::vector<float> start = first.values();
  const auto resumed = all_optimizers(second.flat);
  for (const auto& [name, optimizer] : all_optimizers(first.flat)) {
    first.flat.assign(start);
    first.g.parameter("b").freeze();
    first.run(optimizer, 2);
    first.g.parameter("b").unfreeze();
    optimizer.set_learning_rate(optimizer.learning_rate() / 2);
    if (!name.starts_with("adag") && !name.starts_with("adad")) optimizer.set_momentum(0.6);
    first.run(optimizer, 3);

    second.flat.assign(first.values());
    resumed.at(name).restore(optimizer.state());
    first.run(optimizer, 4);
    second.run(resumed.at(name), 4);
    CHECK(first.values() == second.values());
    CHECK(optimizer.state() == resumed.at(name).state());
    CHECK(resumed.at(name).steps() == 9);
  }
}

TEST_CASE("a state that does not fit is refused, and changes nothing") {
  const Descent problem;
  const Adam adam(problem.flat);
  problem.run(adam, 2);
  const OptimizerState<double> good = adam.state();
  const auto refused = [&](const std::function<void(OptimizerState<double>&)>& spoil,
                           std::string_view message) {
    OptimizerState<double> state = good;
    state.steps = 77;
    spoil(state);
    check_error([&] { adam.restore(state); }, {"Adam", message});
    CHECK(adam.state() == good);
  };
  refused([](auto& state) { state.rule = "AdamW"; }, "'AdamW'");
  refused([](auto& state) { state.parameter_steps.pop_back(); }, "1 parameters into 2");
  refused([](auto& state) { state.arrays.erase("mean"); }, "without the array 'mean'");
  refused([](auto& state) { state.arrays["velocity"].resize(7); }, "with the array 'velocity'");
  refused([](auto& state) { state.arrays["mean_square"].pop_back(); }, "6 entries into 7");
  refused([](auto& state) { state.learning_rate = -1; }, "learning_rate");
  refused([](auto& state) { state.momentum = 1; }, "momentum");
}

TEST_CASE("a step neither moves a frozen parameter nor makes its readers stale") {
  const Descent problem;
  problem.g.parameter("w").freeze();
  const Point start = problem.values();
  for (const auto& [name, optimizer] : all_optimizers(problem.flat)) {
    problem.run(optimizer, 1);
    CHECK(problem.of_w.valid());
    CHECK(!problem.loss.valid());
  }
  check_near(problem.w.view(), {start.begin(), start.begin() + 5}, 0);
}

TEST_CASE("a step allocates nothing, not even the first") {
  const Descent problem;
  for (const auto& entry : all_optimizers(problem.flat)) {
    problem.g.backward(problem.loss);
    CHECK(allocations_in([&] { entry.second.step(); }) == 0);
  }
}

TEST_CASE("a tied parameter moves once, by the sum of its gradients") {
  const Graph<double> g;
  const nn::Linear<double> a(1, {.bias = false});
  const nn::Linear<double> b(1, {.bias = false});
  b.tie_weight(a.weight());
  const auto y = b(a(g.constant({{1.0}})));
  a.weight().set(3);
  const SGD sgd(g.flatten(), {.learning_rate = 0.25});
  g.backward(y);
  CHECK(sgd.gradient_norm() == 6);
  sgd.step();
  CHECK(y.item() == 1.5 * 1.5);
}

TEST_CASE("the rate and the momentum can change between steps") {
  const Graph<double> g;
  const auto w = g.parameter("w", 0.0);
  const SGD sgd(g.flatten(), {.learning_rate = 1, .schedule = step_decay(3, 0.5)});
  const auto step = [&] {
    const double before = w.item();
    g.backward(w);
    sgd.step();
    return before - w.item();
  };
  CHECK(step() == 1);
  sgd.set_learning_rate(4);
  sgd.set_momentum(0.5);
  CHECK(step() == 4);
  CHECK(step() == 4 * 1.5);
  CHECK(sgd.scheduled_rate() == 2);
  sgd.set_momentum(0);
  CHECK(step() == 2);
  CHECK(sgd.state().arrays.empty());
}

TEST_CASE("schedules stay at their ends") {
  CHECK(constant()(1000) == 1);
  CHECK(cosine(10, 0.25)(1000) == 0.25);
  CHECK(warm_up(4)(1000) == 1);
  CHECK(warm_up(0, step_decay(1, 0.5))(2) == 0.25);
}

TEST_CASE("a step that would spoil the model throws, and changes nothing") {
  const Descent problem;
  const Point start = problem.values();
  const SGD scheduled(problem.flat, {.schedule = [](std::uint64_t) { return -1.0; }});
  check_error([&] { problem.run(scheduled, 1); }, {"SGD", "schedule", "-1"});
  const Adam clipped(problem.flat, {.clip_norm = 1});
  problem.flat.gradients()[3] = infinity;
  check_error([&] { clipped.step(); }, {"Adam", "norm", "inf"});
  CHECK(problem.values() == start);
  CHECK(scheduled.steps() + clipped.steps() == 0);
}

TEST_CASE("settings out of range are refused by name") {
  const Flat<double> flat = Descent().flat;
  check_error([&] { SGD(flat, {.learning_rate = NAN}); }, {"SGD", "learning_rate", "nan"});
  check_error([&] { SGD(flat, {.nesterov = true}); }, {"nesterov", "momentum"});
  check_error([&] { SGD(flat, {.momentum = 1}); }, {"momentum", "below 1"});
  check_error([&] { Adam(flat, {.beta1 = 1}); }, {"beta1"});
  check_error([&] { AdamW(flat, {.weight_decay = -1}); }, {"AdamW", "weight_decay"});
  check_error([&] { RMSprop(flat, {.epsilon = 0}); }, {"epsilon"});
  check_error([&] { AdaDelta(flat, {.clip_norm = -1}); }, {"clip_norm"});
  check_error([&] { Adagrad(flat).set_momentum(0.5); }, {"Adagrad", "momentum must be 0"});
  check_error([&] { SGD(flat, {.groups = {{.name = "c"}}}); }, {"group 'c'", "matches no"});
  check_error([&] { SGD(flat, {.groups = {{"w", -1}}}); }, {"group 'w'", "rate_factor"});
  check_error([] { cosine(0); }, {"cosine", "steps"});
  check_error([] { step_decay(-1); }, {"step_decay", "every"});
}

TEST_CASE("a pattern selects a parameter, a module, or whatever its stars allow") {
  for (const char* pattern : {"a.b.weight", "a.b", "a", "*", "*.weight", "a.*", "*.b", "a*t"}) {
    CHECK_MESSAGE(detail::selects(pattern, "a.b.weight"), std::string(pattern));
  }
  for (const char* pattern : {"", "a.", "b", "weight", "a.b.w", "*.bias", "a.b.weight.*"}) {
    CHECK_MESSAGE(!detail::selects(pattern, "a.b.weight"), std::string(pattern));
  }
}

TEST_CASE("AdamW decays a parameter that the loss does not reach, unless it is frozen") {
  const Graph<double> g;
  const auto used = g.parameter("used", {1.0});
  const auto spare = g.parameter("spare", {1.0});
  const auto loss = nn::sum(used * used);
  const AdamW adamw(g.flatten(), {.learning_rate = 0.5, .weight_decay = 0.5});
  g.backward(loss);
  adamw.step();
  CHECK(spare.item() == 1 - 0.5 * 0.5);
  for (const auto& name : check(g, loss).unreached_parameters) g.parameter(name).freeze();
  g.backward(loss);
  adamw.step();
  CHECK(spare.item() == 0.75);
  CHECK(adamw.state().parameter_steps == std::vector<std::uint64_t>{2, 1});
}

}  // namespace
}  // namespace tickgraph::testing
