#include <array>
#include <thread>

#include "optim/problems.hpp"
#include "support/allocations.hpp"
#include "tickgraph/adapters/callback.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/dropout.hpp"
#include "tickgraph/nn/scan.hpp"
#include "tickgraph/optim/lbfgs.hpp"

namespace tickgraph::testing {
namespace {

const Point valley = {1, 1};
const Point hill = {2, 1};  // Rosenbrock's function is 901 here, with gradient (2402, -600).

/// A trunk and a head, with dropout and batch norm between them.
template <class T>
struct Network {
  Network() { x.set({{1, 2}, {-1, 0.5}, {0.25, -2}, {3, 1}}); }

  Graph<T> g;
  Var<T> x = g.input("x", {any, 2});
  nn::Linear<T> trunk{6, {.name = "trunk", .activation = "tanh"}};
  nn::BatchNorm<T> norm{nn::BatchNormOptions{.name = "norm"}};
  nn::Linear<T> head{1, {.name = "head"}};
  std::shared_ptr<int> trunk_runs = std::make_shared<int>(0);
  Var<T> features = watched(trunk(x), [runs = trunk_runs] { ++*runs; });
  Var<T> loss = nn::mean(nn::power(head(norm(nn::Dropout<T>(0.3)(features))) - 1, 2));
};

TEST_CASE("an objective gives the value and the gradient, and leaves the model at the point") {
  const Rosenbrock problem;
  const Objective f(problem.g, problem.loss);
  CHECK(f.point() == Point{-1.2, 1});
  CHECK(f.layout().at(1).name == "b");
  CHECK(f.layout().at(1).offset == 1);
  Point gradient(2);
  CHECK(f(hill.data(), gradient.data()) == 901);
  CHECK(gradient == Point{2402, -600});
  CHECK(problem.a.item() == 2);

  SUBCASE("a null gradient skips backward") {
    CHECK(f(valley.data(), nullptr) == 0);
    CHECK(problem.a.grad_view()[0] == 2402);
  }
  SUBCASE("the same point computes nothing again") {
    const auto before = problem.g.evaluations();
    f(hill.data(), gradient.data());
    CHECK(problem.g.evaluations() == before);
  }
  SUBCASE("a write from elsewhere does not survive") {
    problem.a.set(7);
    CHECK(problem.loss.item() != 901);
    CHECK(f(hill.data()) == 901);
  }
}

TEST_CASE_TEMPLATE("dropout and batch norm in training are held still", T, float, double) {
  const Network<T> net;
  const double inferred = net.loss.item();
  net.g.set_training(true);
  const Objective f(net.g, net.loss);
  const Point p = f.point();
  Point gradient(f.size());
  Point again(f.size());
  const double value = f(p.data(), gradient.data());
  CHECK(value != inferred);
  CHECK(Objective(net.g, net.loss, {.seed = 1})(p.data()) != value);
  f(Point(f.size(), 0.5).data(), again.data());
  CHECK(f(p.data(), again.data()) == value);
  CHECK(again == gradient);
  CHECK(f.clone()(p.data()) == value);
  check_near(net.norm.running_mean().view(), Point(6, 0), 0);
  check_near(net.norm.running_variance().view(), Point(6, 1), 0);

  Point q = p;
  const double step = std::cbrt(f.epsilon());
  q[0] = p[0] + step;
  const double above = f(q.data());
  q[0] = p[0] - step;
  CHECK(gradient[0] == doctest::Approx((above - f(q.data())) / (2 * step)).epsilon(step));

  // Ordinary training in between draws other masks and moves the statistics.
  net.x.invalidate();
  net.g.backward(net.loss);
  CHECK(net.norm.running_mean().view()[0] != 0);
  CHECK(f(p.data()) == value);
}

TEST_CASE("delays under a Scan are welcome, and its noise is held still too") {
  const Graph<double> g;
  const Graph<double> body = g.child();
  const auto u = body.input("u", {any, 1});
  const auto state = body.delay({any, 1});
  const auto next = state * body.parameter("decay", 0.5) + nn::Dropout<double>(0.5)(u);
  state.feed(next);
  const auto loss = nn::sum(nn::Scan(u, next)(g.constant({Point(64, 1), {2, 32, 1}})));
  g.set_training(true);
  const Objective f(g, loss);
  const auto at = [&](double decay, double* slope = nullptr) { return f(&decay, slope); };
  double slope = 0;
  const double value = at(0.5, &slope);
  CHECK(slope == doctest::Approx((at(0.5 + 1e-6) - at(0.5 - 1e-6)) / 2e-6).epsilon(1e-7));
  CHECK(at(0.5) == value);
  CHECK(Objective(g, loss, {.seed = 1})(f.point().data()) != value);
}

TEST_CASE_TEMPLATE("a frozen trunk runs once in a whole fit", T, float, double) {
  const Network<T> net;
  net.g.set_training(true);
  net.trunk.weight().freeze();
  net.trunk.bias().freeze();
  const Objective f(net.g, net.loss);
  CHECK(f.size() == 6 + 6 + 7);
  CHECK(optim::lbfgs(f).value < 1e-10);
  CHECK(*net.trunk_runs == 1);
}

TEST_CASE("a coordinate search on the last layer never reruns the first") {
  const Network<double> net;
  const Flat<double> flat = net.g.flatten();
  const Objective f(net.g, net.loss);
  Point own = f.point();
  double* p = own.data();
  SUBCASE("on the solver's own vector") {}
  SUBCASE("in place") { p = flat.data(); }
  for (std::size_t i = f.size() - 7; i < f.size(); ++i) {
    p[i] += 0.5;
    const double value = f(p);
    CHECK(*net.trunk_runs == 1);
    CHECK(value == fresh(net.loss));
    --*net.trunk_runs;  // The clone's run.
  }
}

TEST_CASE("a point written in place in the flat buffer never gives a stale value") {
  const Rosenbrock problem;
  const Objective f(problem.g, problem.loss);
  const Flat<double> flat = problem.g.flatten();
  std::ranges::copy(hill, flat.data());
  CHECK(f(flat.data(), flat.gradients().data()) == 901);
  check_near(flat.gradients(), {2402, -600}, 0);
  flat.data()[0] = 1;
  CHECK(f(flat.data()) == 0);

  SUBCASE("nor does a copy of it") {
    flat.data()[0] = 2;
    CHECK(f(hill.data()) == 901);
  }
  SUBCASE("nor one that comes back after the graph ran elsewhere") {
    problem.a.set(2);
    CHECK(problem.loss.item() == 901);
    flat.data()[0] = 1;
    CHECK(f(flat.data()) == 0);
  }
  SUBCASE("and the best point is a copy") {
    flat.data()[0] = 2;
    f(flat.data());
    CHECK(f.restore_best() == 0);
    CHECK(flat.data()[0] == 1);
  }
}

TEST_CASE("parameters may lie in any order, or apart") {
  const Rosenbrock problem;
  const auto a = problem.g.parameter("a");
  const auto b = problem.g.parameter("b");
  SUBCASE("a point follows the graph's flat vector") {
    const Flat<double> flat = flatten({b, a});
    const Objective f(problem.g, problem.loss);
    flat.data()[1] = 2;
    CHECK(f(flat.data()) == 901);
    CHECK(f.clone()(flat.data()) == 901);
  }
  SUBCASE("other parameters may come between") {
    const Flat<double> flat = flatten({b, Rosenbrock().g.parameter("a"), a});
    const Objective f(problem.g, problem.loss);
    CHECK(f(hill.data()) == 901);
    check_near(flat.values(), {1, -1.2, 2}, 0);
    check_error([&] { f(flat.data()); }, {"overlaps", "'b'", "in place"});
  }
}

TEST_CASE("a tied parameter is in the point once, and is bounded under any of its names") {
  const Graph<double> g;
  const nn::Linear<double> a(1, {.name = "a", .bias = false});
  const nn::Linear<double> b(1, {.name = "b", .bias = false});
  b.tie_weight(a.weight());
  const Objective f(g, b(a(g.constant({{1.0}}))), {.bounds = {{"a", 2, 9}, {"b.weight", 0, 5}}});
  const double w = 3;
  double slope = 0;
  CHECK(f(&w, &slope) == 9);
  CHECK(slope == 6);
  CHECK(f.lower_bounds() == Point{2});
  CHECK(f.upper_bounds() == Point{5});
}

TEST_CASE("bounds are checked, and only a point within them can be the best") {
  const Rosenbrock problem;
  const auto bounded = [&](const std::vector<Bound>& bounds) {
    return Objective(problem.g, problem.loss, {.bounds = bounds});
  };
  CHECK(!bounded({}).bounded());
  const Objective f = bounded({{.name = "a", .lower = 1.5}});
  CHECK(f.bounded());
  CHECK(f.lower_bounds() == Point{1.5, -infinity});
  CHECK(f.feasible_point() == Point{1.5, 1});
  f(hill.data());
  CHECK(f(valley.data()) == 0);
  CHECK(f.best_value() == 901);
  check_error([&] { bounded({{"c", 0, 1}}); }, {"'c'", "matches no parameter"});
  check_error([&] { bounded({{"*", 0, 1}, {"b", 2, 3}}); }, {"'b'", "2 to 1"});
  check_error([&] { bounded({{"a", NAN, 1}}); }, {"'a'", "nan"});
  check_error([&] { bounded({{"a", infinity}}); }, {"'a'", "inf"});
}

TEST_CASE("copies share the best point, and what is not finite harms nothing") {
  const Ball problem(0.5);
  const Objective f(problem.g, problem.loss);
  check_error([&] { f.restore_best(); }, {"no best point"});
  const std::function<double(const double*, double*)> copy = f;
  Point gradient(2);
  CHECK(copy(Point{0.25, 0}.data(), nullptr) == 0.0625);
  CHECK(std::isnan(copy(Point{3, 0}.data(), gradient.data())));
  CHECK(std::isnan(copy(Point{NAN, infinity}.data(), gradient.data())));
  CHECK(copy(Point{0, 0}.data(), gradient.data()) == 0.25);
  CHECK(gradient == Point{-1, 0});
  CHECK(f.restore_best() == 0.0625);
  CHECK(f.point() == Point{0.25, 0});
}

TEST_CASE("a change that makes it another function forgets the best point") {
  const Network<double> net;
  net.trunk.bias().freeze();
  const auto offset = net.g.delay({}, 0.0);
  offset.feed(offset + 1);
  const Objective f(net.g, net.loss + offset, {.hold_state = true});
  const auto forgets = [&](const std::function<void()>& change) {
    f(f.point().data());
    change();
    return f.best_value() == infinity;
  };
  CHECK(forgets([&] { net.x.set({{1, 1}, {2, 0}}); }));
  CHECK(forgets([&] { net.g.tick(); }));
  CHECK(forgets([&] { offset.set(5); }));
  CHECK(forgets([&] { net.g.reset(); }));
  CHECK(forgets([&] { net.trunk.bias().set(0.5); }));
  CHECK(forgets([&] { net.norm.running_mean().set(0.5); }));
  CHECK(forgets([&] { net.g.set_training(true); }));
  CHECK(!forgets([&] { net.g.flatten().touch(); }));
  CHECK(!forgets([&] {
    net.trunk.weight().initialize("he_normal");
    net.g.backward(net.loss);
  }));
}

TEST_CASE("freezing, unfreezing or tying makes the next call throw") {
  const Rosenbrock problem;
  const auto a = problem.g.parameter("a");
  const auto b = problem.g.parameter("b");
  const Objective both(problem.g, problem.loss);
  b.freeze();
  const Objective one(problem.g, problem.loss);
  check_error([&] { both(hill.data()); }, {"'b' has been frozen"});
  CHECK(a.view()[0] == -1.2);
  CHECK(one(hill.data()) == 901);
  b.unfreeze();
  check_error([&] { one(hill.data()); }, {"'b' has been unfrozen"});
  b.tie(a);
  check_error([&] { both(hill.data()); }, {"'b' has been tied"});
}

TEST_CASE("an objective refuses what it cannot minimize") {
  const Rosenbrock problem;
  const Graph<double>& g = problem.g;
  const auto state = g.delay({}, 1.0, {.name = "state"});
  check_error([&] { Objective(g, problem.loss * state); }, {"'state'", "Scan", "hold_state"});
  check_error([&] { Objective(g, problem.residuals); }, {"one number", "[2]"});
  check_error([&] { Objective(g, Rosenbrock().loss); }, {"two graphs"});
  check_error([&] { Objective(g, problem.loss, {.chunk = 0}); }, {"chunk"});
  const Objective f(g, problem.loss);
  Point p = hill;
  check_error([&] { f(nullptr); }, {"null"});
  check_error([&] { f(p.data(), p.data()); }, {"two arrays"});
  check_error([&] { f.assign(Point(3)); }, {"2 entries, got 3"});
  check_error([&] { f.residual_count(); }, {"least_squares"});
  for (const auto& parameter : g.parameters()) parameter.freeze();
  check_error([&] { Objective(g, problem.loss); }, {"no unfrozen parameter"});
}

TEST_CASE("a call that throws leaves the model where it was") {
  const Rosenbrock problem;
  const Objective f(problem.g, failing_at(problem.loss, 2));
  f(hill.data());
  check_error([&] { f(valley.data()); }, {"out of patience"});
  CHECK(f.point() == hill);
  CHECK(problem.loss.item() == 901);
  CHECK(f(valley.data()) == 0);
}

TEST_CASE("clones are independent, and run on threads of their own") {
  const Regression<double> problem;
  const Objective f(problem.g, problem.loss, problem.samples(), {.chunk = 3});
  const Point start = f.point();
  const std::array clones{f.clone(), f.clone().clone()};
  {
    const std::jthread first([&] { optim::lbfgs(clones[0]); });
    const std::jthread second([&] { optim::lbfgs(clones[1]); });
  }
  for (const Objective& clone : clones) check_near(clone.point(), problem.minimum, 1e-8);
  CHECK(f.point() == start);
  CHECK(f.best_value() == infinity);
}

TEST_CASE("least squares gives residuals, their Jacobian, and half their squares") {
  const Rosenbrock problem;
  const Objective f = Objective::least_squares(problem.g, problem.residuals);
  REQUIRE(f.residual_count() == 2);
  Point residuals(2);
  Point jacobian(4, NAN);
  CHECK(f.residuals(hill.data(), residuals, jacobian.data()) == 450.5);
  CHECK(residuals == Point{-1, -30});
  CHECK(jacobian == Point{-1, 0, -40, 10});
  CHECK(f.best_value() == 450.5);
  Point gradient(2);
  CHECK(f(hill.data(), gradient.data()) == 450.5);
  CHECK(gradient == Point{1201, -300});
  check_error([&] { f.residuals(valley.data(), jacobian); }, {"2 residuals, got room for 4"});
  check_error([&] { f.residuals(valley.data(), {gradient.data(), 1}); }, {"room for 1"});
}

TEST_CASE_TEMPLATE("calls allocate nothing once each has run", T, float, double) {
  const Regression<T> problem;
  const Objective f =
      Objective::least_squares(problem.g, problem.residuals, problem.samples(), {.chunk = 3});
  Point p = f.point();
  Point residuals(8);
  Point derivatives(8 * 3);
  const std::array<std::size_t, 2> rows{5, 1};
  const auto calls = [&] {
    p[0] += 0.25;
    f(p.data(), derivatives.data());
    f.batch(rows, p.data(), derivatives.data());
    f.residuals(p.data(), residuals, derivatives.data());
    f.restore_best();
  };
  calls();
  CHECK(allocations_in(calls) == 0);
}

TEST_CASE("the C callback keeps an exception until it is asked for") {
  const Rosenbrock problem;
  adapters::Callback callback(Objective(problem.g, failing_at(problem.loss, 2)));
  double (*const function)(unsigned, const double*, double*, void*) = adapters::Callback::function;
  Point gradient(2);
  CHECK(function(2, hill.data(), gradient.data(), &callback) == 901);
  CHECK(gradient == Point{2402, -600});
  CHECK(std::isnan(function(2, valley.data(), nullptr, &callback)));
  CHECK(std::isnan(function(2, hill.data(), nullptr, &callback)));
  check_error([&] { callback.rethrow(); }, {"out of patience"});
  CHECK(function(2, valley.data(), nullptr, &callback) == 0);
  CHECK(std::isnan(function(1, valley.data(), nullptr, &callback)));
  check_error([&] { callback.rethrow(); }, {"2 entries, got 1"});
}

}  // namespace
}  // namespace tickgraph::testing
