#include "tickgraph/adapters/nlopt.hpp"

#include "optim/problems.hpp"

namespace tickgraph::testing {
namespace {

using adapters::minimize;

nlopt::opt solver_for(const Objective& f, nlopt::algorithm algorithm, double tolerance = 1e-10) {
  nlopt::opt solver(algorithm, f.size());
  solver.set_xtol_rel(tolerance);
  solver.set_maxeval(5000);
  return solver;
}

TEST_CASE("NLopt finds the minimum, with and without gradients and bounds") {
  for (const auto algorithm : {nlopt::LD_LBFGS, nlopt::LD_SLSQP, nlopt::LN_BOBYQA}) {
    const Rosenbrock problem;
    const Objective free(problem.g, problem.loss);
    nlopt::opt solver = solver_for(free, algorithm);
    minimize(solver, free);
    check_near(free.point(), {1, 1}, 1e-6);

    const Objective bounded(problem.g, problem.loss, {.bounds = {{"a", -2, 0.5}}});
    CHECK(minimize(solver, bounded).value == doctest::Approx(0.25));
    check_near(bounded.point(), {0.5, 0.25}, 1e-6);
  }
}

TEST_CASE("NLopt's own constraints hold, though points outside them are lower") {
  const Rosenbrock problem;
  const Objective f(problem.g, problem.loss);
  f(Point{1, 1}.data());
  nlopt::opt solver = solver_for(f, nlopt::LD_SLSQP);
  const nlopt::func at_most_half = [](unsigned, const double* p, double* gradient, void*) {
    if (gradient != nullptr) std::ranges::copy(Point{1, 0}, gradient);
    return p[0] - 0.5;
  };
  solver.add_inequality_constraint(at_most_half, nullptr, 1e-10);
  problem.a.set(0);
  minimize(solver, f);
  check_near(f.point(), {0.5, 0.25}, 1e-6);
}

TEST_CASE("NLopt's answer stands after a failure, since a lower point may break its constraints") {
  const Regression<float> problem;
  const Objective f(problem.g, problem.loss);
  f(problem.minimum.data());
  f.assign(Point{0, 0, 0});
  nlopt::opt solver = solver_for(f, nlopt::AUGLAG, 1e-12);
  solver.set_local_optimizer(solver_for(f, nlopt::LD_LBFGS, 1e-12));
  const nlopt::func sum_at_most_one = [](unsigned, const double* p, double* gradient, void*) {
    if (gradient != nullptr) std::ranges::copy(Point{1, 0, 1}, gradient);
    return p[0] + p[2] - 1;
  };
  solver.add_inequality_constraint(sum_at_most_one, nullptr, 1e-8);
  const adapters::NloptResult result = minimize(solver, f);
  CHECK(f.point()[0] + f.point()[2] <= 1.001);
  CHECK(result.value == fresh(problem.loss));
}

TEST_CASE("where NLopt throws at too tight a tolerance, the status says so") {
  int failures = 0;
  for (const auto algorithm : {nlopt::LD_LBFGS, nlopt::LD_SLSQP, nlopt::LN_BOBYQA}) {
    const Regression<float> problem;
    const Objective f(problem.g, problem.loss);
    nlopt::opt solver = solver_for(f, algorithm, 0);
    const adapters::NloptResult result = minimize(solver, f);
    failures += static_cast<int>(result.status < 0);
    CHECK(result.value == fresh(problem.loss));
    // These go by values, which resolve the square root of a float's precision.
    check_near(f.point(), problem.minimum, 3e-4);
    const double best = f.restore_best();
    CHECK(best == fresh(problem.loss));
    CHECK(best <= result.value);
  }
  CHECK(failures > 0);
}

TEST_CASE("NLopt leaves a finite model when it stops early or meets NaN") {
  for (const int most : {3, 200}) {
    const Ball problem(3);
    const Objective f(problem.g, problem.loss);
    nlopt::opt solver = solver_for(f, nlopt::LD_LBFGS);
    solver.set_maxeval(most);
    const double value = minimize(solver, f).value;
    CHECK(value == fresh(problem.loss));
    CHECK(value <= 3.25 * 3.25);
  }
}

TEST_CASE("errors come through NLopt as they were thrown") {
  const Rosenbrock problem;
  const Objective f(problem.g, failing_at(problem.loss, 5));
  nlopt::opt solver = solver_for(f, nlopt::LD_LBFGS);
  check_error([&] { minimize(solver, f); }, {"out of patience"});
  CHECK(problem.loss.item() == f.best_value());
  CHECK_THROWS_AS(solver.optimize(Point{0, 0}), std::invalid_argument);
  CHECK(minimize(solver, f).value < 1e-12);

  nlopt::opt too_large(nlopt::LD_LBFGS, 3);
  check_error([&] { minimize(too_large, f); }, {"must be 2, got 3"});
  nlopt::opt needs_bounds = solver_for(f, nlopt::GN_DIRECT);
  check_error([&] { minimize(needs_bounds, f); }, {"NLopt refused"});
}

TEST_CASE("NLopt's C interface takes the callback, and works in place on the flat buffer") {
  const Rosenbrock problem;
  const Flat<double> flat = problem.g.flatten();
  adapters::Callback callback(Objective(problem.g, problem.loss));
  const std::unique_ptr<nlopt_opt_s, void (*)(nlopt_opt)> solver(nlopt_create(NLOPT_LD_LBFGS, 2),
                                                                 nlopt_destroy);
  nlopt_set_min_objective(solver.get(), adapters::Callback::function, &callback);
  double value = 0;
  CHECK(nlopt_optimize(solver.get(), flat.data(), &value) > 0);
  callback.rethrow();
  flat.touch();
  check_near(flat.values(), {1, 1}, 1e-6);
  CHECK(value == problem.loss.item());
}

TEST_CASE("NLopt keeps the objective's constraints, and its solver does not keep them") {
  const Hs71 problem;
  const Objective f = problem.objective();
  nlopt::opt solver = solver_for(f, nlopt::LD_SLSQP);
  CHECK(minimize(solver, f).value == doctest::Approx(problem.least_cost).epsilon(1e-6));
  check_near(f.point(), problem.minimum, 1e-5);

  minimize(solver, Objective(problem.g, problem.cost, {.bounds = {{"x", 1, 5}}, .over = {"x"}}));
  check_near(f.point(), {1, 1, 1, 1}, 1e-8);
  nlopt::opt unable = solver_for(f, nlopt::LD_LBFGS);
  check_error([&] { minimize(unable, f); }, {"NLopt refused", "constraints"});
}

TEST_CASE("NLopt's success at a point that breaks a constraint is a failure") {
  const auto status_for = [](double lower, double upper) {
    const Graph<double> g;
    const auto w = g.parameter("w", {0.1, 0.2});
    nn::sum(w).named("total");
    const Objective f(g, nn::sum(w * w),
                      {.bounds = {{"w", 0, 0.3}}, .constraints = {{"total", lower, upper}}});
    nlopt::opt solver = solver_for(f, nlopt::LD_SLSQP);
    return minimize(solver, f).status;
  };
  CHECK(status_for(0.5, 0.5) > 0);
  CHECK(status_for(0.5, 2) > 0);
  CHECK(status_for(1, 1) < 0);
  CHECK(status_for(1, 2) < 0);
}

}  // namespace
}  // namespace tickgraph::testing
