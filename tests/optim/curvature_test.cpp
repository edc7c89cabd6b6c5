#include "optim/problems.hpp"
#include "support/allocations.hpp"
#include "tickgraph/optim/lbfgs.hpp"
#include "tickgraph/transform/tangents.hpp"

namespace tickgraph::testing {
namespace {

Point hessian_at(const Objective& f, const Point& point) {
  Point hessian(f.size() * f.size());
  f.hessian(point.data(), hessian.data());
  return hessian;
}

TEST_CASE("Rosenbrock's Hessian is exact, also from its residuals and on a clone") {
  const Rosenbrock problem;
  const Objective f(problem.g, problem.loss);
  const Point start = f.point();
  check_near(hessian_at(f, start), {1330, 480, 480, 200}, 1e-11);
  check_near(hessian_at(f.clone(), {1, 1}), {802, -400, -400, 200}, 1e-11);
  check_near(hessian_at(Objective::least_squares(problem.g, problem.residuals), start),
             {665, 240, 240, 100}, 1e-11);
  Point product = {1, -2};
  f.hessian_product(start.data(), product.data(), product.data());
  check_near(product, {370, 80}, 1e-11);
  Point hessian(4);
  CHECK(allocations_in([&] {
          f.hessian(product.data(), hessian.data());
          f.hessian_product(start.data(), start.data(), product.data());
        }) == 0);
  check_error([&] { f.hessian(start.data(), nullptr); }, {"Hessian", "null"});
}

TEST_CASE("a network's Hessian is the change of its gradient, for every chunk") {
  Regression<double> problem;
  const auto hidden = nn::Linear<double>(5, {.activation = "tanh"})(problem.x);
  const auto loss = nn::mse(nn::Linear<double>(1)(hidden) + problem.residuals, problem.y);
  const Objective plain(problem.g, loss);
  const Point start = plain.point();
  REQUIRE(start.size() == 24);
  Point expected;
  for (std::size_t i = 0; i < start.size(); ++i) {
    constexpr double step = 1e-5;
    Point above(start.size());
    Point below(start.size());
    Point point = start;
    point[i] += step;
    plain(point.data(), above.data());
    point[i] -= 2 * step;
    plain(point.data(), below.data());
    for (std::size_t j = 0; j < start.size(); ++j)
      expected.push_back((above[j] - below[j]) / (2 * step));
  }
  check_near(hessian_at(plain, start), expected, 1e-7);
  for (const std::size_t chunk : {1, 3, 8}) {
    check_near(hessian_at(Objective(problem.g, loss, problem.samples(), {.chunk = chunk}), start),
               expected, 1e-7);
  }
}

TEST_CASE("a Hessian names the module that has no rule") {
  const Rosenbrock problem;
  const Objective f(problem.g, watched<double>(problem.loss, [] {}));
  const Point start = f.point();
  check_error([&] { hessian_at(f, {0, 0}); }, {"Objective", "Lambda", "`tangents`"});
  CHECK(f.point() == start);
}

TEST_CASE("over makes the point of inputs and parameters, in its order") {
  const Graph<double> g;
  const auto u = g.input("u", {any});
  const auto a = g.parameter("a", {2.0});
  const auto b = g.parameter("b", {3.0});
  const auto loss = nn::sum(nn::square(a * u - b));
  check_error([&] { Objective(g, loss, {.over = {"u"}}); }, {"'u'", "needs a value"});
  check_error([&] { Objective(g, loss, {.over = {"v"}}); }, {"'v'", "matches no input"});
  u.set({1, 4});

  const Objective f(g, loss, {.over = {"b", "u", "b"}});
  CHECK(f.point() == Point{3, 1, 4});
  CHECK(f.layout()[1].name == "u");
  Point gradient(3);
  CHECK(f(f.point().data(), gradient.data()) == 26);
  CHECK(gradient == Point{-8, -4, 20});
  CHECK(a.grad_view()[0] == 0);
  CHECK(!g.parameter("a").frozen());
  CHECK(hessian_at(f.clone(), f.point()) == Point{4, -4, -4, -4, 8, 0, -4, 0, 8});

  const Point worse = {0, 9, 9};
  CHECK(allocations_in([&] { f(worse.data(), gradient.data()); }) == 0);
  CHECK(u.view()[0] == 9);
  CHECK(f.restore_best() == 26);
  CHECK(u.view()[1] == 4);
  a.set(1);
  CHECK(f.best_value() == infinity);

  optim::lbfgs(Objective(g, loss, {.bounds = {{"u", 0, 2, {1}}}, .over = {"u"}}));
  check_near(u.view(), {3, 2}, 1e-7);
  check_error(
      [&] {
        Objective(g, loss, {.bounds = {{"u", 0, 2}}});
      },
      {"'u'", "no input in `over`"});
  check_error(
      [&] {
        Objective(g, loss, {.bounds = {{"a", 0, 2, {1}}}});
      },
      {"'a'", "below 1, got 1"});
  u.set({1, 2, 3});
  check_error([&] { f.point(); }, {"'u'", "shape [2]"});
}

TEST_CASE("neither the point nor a constraint may come from the samples") {
  const Regression<double> problem;
  problem.residuals.named("errors");
  const auto with = [&](const ObjectiveOptions& options) {
    Objective(problem.g, problem.loss, problem.samples(), options);
  };
  check_error([&] { with({.chunk = 2, .over = {"x"}}); }, {"'x'", "cannot come from the Samples"});
  check_error([&] { with({.constraints = {{"errors", 0, 1}}}); }, {"'errors'", "Samples"});
  check_error([&] { with({.constraints = {{"nothing", 0, 1}}}); }, {"'nothing'"});
  CHECK(problem.x.view().size() == 16);
}

TEST_CASE("constraints have their values, Jacobian and share of the Hessian") {
  const Hs71 problem;
  const Objective f = problem.objective();
  const Point p = {1, 2, 3, 4};
  CHECK(f.constraint_lower_bounds() == Point{25, 40});
  CHECK(f.constraint_upper_bounds() == Point{infinity, 40});
  Point values(f.constraint_count());
  Point rows(8);
  f.constraints(p.data(), values.data(), rows.data());
  CHECK(values == Point{24, 30});
  CHECK(rows == Point{24, 12, 8, 6, 2, 4, 6, 8});
  Point hessian(16);
  f.clone().lagrangian_hessian(p.data(), 2, Point{10, 100}.data(), hessian.data());
  CHECK(hessian == Point{216, 128, 88, 74, 128, 200, 40, 32, 88, 40, 200, 22, 74, 32, 22, 200});

  f(p.data());
  CHECK(f.best_value() == infinity);
  const Point feasible = {1, 5, std::sqrt(7.0), std::sqrt(7.0) + 1e-8};
  const double value = f(feasible.data());
  CHECK(f.best_value() == value);
  check_error([&] { optim::lbfgs(f); }, {"constraints", "IPOPT"});
}

TEST_CASE("a constraint that fails is named, and the model stays where it was") {
  const Graph<double> g;
  const auto w = g.parameter("w", {3.0});
  const auto x = g.input("x", {any});
  (w * x).named("scaled");
  x.set({1, 2});
  check_error([&] { Objective(g, w, {.constraints = {{"y"}}}); },
              {"Objective", "constraint", "'y'"});
  const Objective f(g, w * w, {.constraints = {{"scaled", 0, 1}}});
  x.set({1, 2, 3});
  const Point other = {1};
  Point hessian(1);
  check_error(
      [&] {
        f.lagrangian_hessian(other.data(), 1, Point{1, 1}.data(), hessian.data());
      },
      {"'scaled'", "its 2 entries"});
  check_error([&] { f(other.data()); }, {"'scaled'", "its 2 entries"});
  CHECK(f.point() == Point{3});
}

TEST_CASE("an input in over is not taken for samples when it has a chunk's rows") {
  const Regression<double> problem;
  const auto u = problem.g.input("u", {any});
  u.set({1, 2});
  const Objective f(problem.g, nn::sum(problem.residuals * nn::sum(u)), problem.samples(),
                    {.chunk = 2, .over = {"u"}});
  check_error([&] { f(f.point().data()); }, {"depend on chunk"});
}

TEST_CASE("an input in over has no gradient from a backward that does not track it") {
  const Hs71 problem;
  const Objective f = problem.objective();
  Point gradient(4);
  for (const bool accumulate : {false, true}) {
    f(f.point().data(), gradient.data());
    CHECK(gradient == Point{12, 1, 2, 11});
    problem.g.backward(problem.cost, {.accumulate = accumulate});
    check_error([&] { problem.x.grad_view(); }, {"'x'", "track_gradient"});
  }
}

/// Multiplies by a number that lives outside the graph.
struct OutsideGain : Module<OutsideGain, double> {
  static constexpr auto type = "OutsideGain";
  explicit OutsideGain(const double& outside) : gain(&outside) {}
  void setup(Setup<double>& s) const { s.output(s.input(0)); }
  void forward(Forward<double>& c) const {
    for (std::size_t i = 0; i < c.input(0).size(); ++i) c.output(0)[i] = *gain * c.input(0)[i];
  }
  void backward(Backward<double>& c) const {
    const auto dx = c.input_grad(0);
    for (std::size_t i = 0; i < dx.size(); ++i) dx[i] += *gain * c.output_grad(0)[i];
  }
  void tangents(Tangents<double>& t) const { t.give(0, (*this)(t.of(0))); }

  const double* gain;
};

TEST_CASE("derivatives follow a module that was invalidated for what it reads outside the graph") {
  const Graph<double> g;
  double gain = 0;
  const auto y = OutsideGain(gain)(g.parameter("w", {1.0}) * Point{1, 2});
  const Objective f = Objective::least_squares(g, y);
  for (const double next : {2.0, 5.0}) {
    gain = next;
    y.invalidate();
    Point residuals(2);
    Point rows(2);
    f.residuals(f.point().data(), residuals, rows.data());
    CHECK(rows == Point{gain, 2 * gain});
    CHECK(hessian_at(f, f.point()) == Point{5 * gain * gain});
  }
}

TEST_CASE("derivatives follow a loader that invalidates a module") {
  const Graph<double> g;
  double gain = 0;
  const auto y = OutsideGain(gain)(g.parameter("w", {1.0}));
  const Samples<double> samples(3, [&](const Graph<double>& graph, auto rows) {
    gain = static_cast<double>(rows[0] + 1);
    graph.var(y).invalidate();
  });
  const Objective f = Objective::least_squares(g, y, samples, {.chunk = 1});
  Point residuals(3);
  Point rows(3);
  CHECK(f.residuals(f.point().data(), residuals, rows.data()) == 7);
  CHECK(rows == Point{1, 2, 3});
  CHECK(hessian_at(f, f.point()) == Point{14});
}

TEST_CASE("a constraint counts once, whatever the chunk, and may be on some entries") {
  const Regression<double> problem;
  nn::power(problem.g.parameter(problem.line.weight()), 3).named("cubes");
  const Objective f(problem.g, problem.loss, problem.samples(),
                    {.chunk = 3, .constraints = {{"cubes", -1, 1, {1}}}});
  Point values(f.constraint_count());
  Point row(3);
  f.constraints(problem.minimum.data(), values.data(), row.data());
  CHECK(values == Point{-27});
  CHECK(row == Point{0, 27, 0});
  Point expected = hessian_at(f, problem.minimum);
  expected[4] += 2 * 6 * -3;
  Point hessian(9);
  f.lagrangian_hessian(problem.minimum.data(), 1, Point{2}.data(), hessian.data());
  check_near(hessian, expected, 1e-12);
}

}  // namespace
}  // namespace tickgraph::testing
