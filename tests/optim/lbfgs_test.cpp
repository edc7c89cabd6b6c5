#include "tickgraph/optim/lbfgs.hpp"

#include <sstream>

#include "optim/line_search.hpp"
#include "optim/problems.hpp"

namespace tickgraph::testing {
namespace {

using optim::lbfgs;
using optim::LBFGSResult;
using Status = optim::LBFGSStatus;

TEST_CASE("L-BFGS follows Rosenbrock's valley to its minimum") {
  const Rosenbrock problem;
  const Objective f(problem.g, problem.loss);
  const LBFGSResult result = lbfgs(f);
  CHECK(result.status == Status::converged);
  CHECK(result.gradient <= 1e-8);
  CHECK(result.evaluations < 70);  // Gradient descent needs thousands.
  check_near(f.point(), {1, 1}, 1e-8);
  CHECK(lbfgs(f).iterations == 0);
  CHECK((std::ostringstream() << result).str().starts_with("converged: value "));
}

TEST_CASE("L-BFGS finds a float model's least squares to float accuracy") {
  const Regression<float> problem;
  const Objective f(problem.g, problem.loss + 100);  // The values alone then resolve only 1e-3.
  const LBFGSResult result = lbfgs(f);
  CHECK((result.status == Status::converged || result.status == Status::no_progress));
  check_near(f.point(), problem.minimum, 1e-6);
  CHECK(result.value == fresh(problem.loss + 100));
}

TEST_CASE("L-BFGS does not depend on the scale of the loss or of the point") {
  for (const double scale : {1e-12, 1e12}) {
    for (const double centre : {1e-6, 1e6}) {
      const Graph<double> g;
      const auto w = g.parameter("w", {0.0, 0.0});
      const Objective f(g, scale * nn::sum(nn::power(w - centre, 2) * Point{1, 30}));
      lbfgs(f, {.gradient_tolerance = 0});
      check_near(f.point(), {centre, centre}, 1e-12 * centre);
    }
  }
}

TEST_CASE("L-BFGS backs off from where the loss is NaN") {
  SUBCASE("to a minimum inside") {
    const Ball problem(-0.9);
    const Objective f(problem.g, problem.loss);
    CHECK(lbfgs(f).status == Status::converged);
    check_near(f.point(), {-0.9, 0}, 1e-8);
  }
  SUBCASE("and stops at the edge, at the best finite point, if the minimum is outside") {
    const Ball problem(3);
    const Objective f(problem.g, problem.loss);
    const LBFGSResult result = lbfgs(f);
    CHECK(result.status == Status::not_finite);
    CHECK(result.value == f.best_value());
    CHECK(result.value == fresh(problem.loss));
    check_near(f.point(), {1, 0}, 1e-9);
  }
  SUBCASE("and does not start there") {
    const Ball problem(0);
    problem.w.set({2, 0});
    const LBFGSResult result = lbfgs(Objective(problem.g, problem.loss));
    CHECK(result.status == Status::not_finite);
    CHECK(result.evaluations == 1);
  }
}

TEST_CASE("L-BFGS says why it stopped early, and reports the point where it left the model") {
  const auto stop = [](const optim::LBFGSOptions& options, Status expected) {
    const Rosenbrock problem;
    const Objective f(problem.g, problem.loss);
    const LBFGSResult result = lbfgs(f, options);
    CHECK(result.status == expected);
    CHECK(result.value == fresh(problem.loss));
    CHECK(result.value == f.best_value());
    return result;
  };
  CHECK(stop({.max_iterations = 3}, Status::iteration_limit).iterations == 3);
  for (std::size_t most = 1; most < 12; ++most) {
    CHECK(stop({.max_evaluations = most}, Status::evaluation_limit).evaluations == most);
  }
  CHECK(stop({.value_tolerance = 0.1}, Status::small_decrease).value > 1);
  const auto high = [](const LBFGSResult& now) { return now.value > 1; };
  CHECK(stop({.on_iteration = high}, Status::stopped).value > 0.1);
}

TEST_CASE("L-BFGS gives up on a wrong gradient without making things worse") {
  const Graph<double> g;
  const auto square = nn::power(g.parameter("w", 3.0), 2);
  const Objective f(g, nn::stop_gradient(2 * square) - square);
  const LBFGSResult result = lbfgs(f);
  CHECK(result.status == Status::no_progress);
  CHECK(result.value == 9);
}

TEST_CASE("an exception leaves the model at the lowest point of L-BFGS's run") {
  const Rosenbrock problem;
  const Objective f(problem.g, failing_at(problem.loss, 9));
  check_error([&] { lbfgs(f); }, {"out of patience"});
  CHECK(problem.loss.item() == f.best_value());
  check_error([&] { lbfgs(f, {.history = 0}); }, {"lbfgs", "history"});
}

TEST_CASE("L-BFGS keeps to bounds") {
  SUBCASE("on one parameter, from a start outside them") {
    const Rosenbrock problem;
    const Objective f(problem.g, problem.loss, {.bounds = {{"a", -1, 0.5}}});
    CHECK(lbfgs(f).status == Status::converged);
    check_near(f.point(), {0.5, 0.25}, 1e-9);
  }
  SUBCASE("on many coupled entries, where the gradient must point out of the box or vanish") {
    Random random(3);
    for (int round = 0; round < 10; ++round) {
      const Graph<double> g({.seed = round});
      Point xs(60 * 40);
      Point ys(60);
      for (double& x : xs) x = random.normal() + 0.5;
      for (double& y : ys) y = 3 * random.normal();
      const auto fit = nn::Linear<double>(1)(g.constant({xs, {60, 40}}));
      const Objective f(g, nn::mse(fit, g.constant({ys, {60, 1}})), {.bounds = {{"*", -0.2, 0.3}}});
      const LBFGSResult result = lbfgs(f);
      CHECK(result.status == Status::converged);
      CHECK(result.evaluations < 200);
      const Point p = f.point();
      Point gradient(f.size());
      f(p.data(), gradient.data());
      CHECK(std::ranges::count(p, -0.2) > 3);
      for (std::size_t i = 0; i < p.size(); ++i) {
        CHECK(std::abs(std::clamp(p[i] - gradient[i], -0.2, 0.3) - p[i]) <= 1e-8);
      }
    }
  }
}

TEST_CASE("the line search meets the strong Wolfe conditions from any first step") {
  const auto line = [](double t) {
    return detail::LinePoint{t, -t / (t * t + 2) + 0.01 * t * t,
                             (t * t - 2) / std::pow(t * t + 2, 2) + 0.02 * t};
  };
  for (const double first : {1e-9, 1e-3, 1.0, 2.5, 1e3, 1e9}) {
    detail::LinePoint last;
    detail::LinePoint kept;
    const detail::LineResult result = detail::search_line({
        .start = line(0),
        .first_step = first,
        .max_evaluations = 30,
        .evaluate = [&](double step) { return last = line(step); },
        .keep = [&] { kept = last; },
    });
    CHECK(result.found);
    CHECK(kept.value <= 1e-4 * kept.step * line(0).slope);
    CHECK(std::abs(kept.slope) <= 0.9 * std::abs(line(0).slope));
  }
}

}  // namespace
}  // namespace tickgraph::testing
