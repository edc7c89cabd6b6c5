#include "tickgraph/adapters/ipopt.hpp"

#include <IpSolveStatistics.hpp>

#include "optim/problems.hpp"

namespace tickgraph::testing {
namespace {

using adapters::minimize;

Ipopt::SmartPtr<Ipopt::IpoptApplication> quiet_ipopt() {
  Ipopt::SmartPtr<Ipopt::IpoptApplication> application = IpoptApplicationFactory();
  application->Options()->SetIntegerValue("print_level", 0);
  application->Options()->SetStringValue("sb", "yes");
  application->Initialize();
  return application;
}

TEST_CASE("IPOPT solves a problem with bounds and constraints in Newton's few steps") {
  const Hs71 problem;
  const auto application = quiet_ipopt();
  const auto [status, value, seconds] = minimize(*application, problem.objective());
  CHECK(seconds > 0);
  CHECK(status == Ipopt::Solve_Succeeded);
  CHECK(value == doctest::Approx(problem.least_cost).epsilon(1e-7));
  check_near(problem.x.view(), problem.minimum, 1e-6);
  CHECK(application->Statistics()->IterationCount() <= 8);
}

TEST_CASE("IPOPT fits over samples, without constraints") {
  const Regression<double> problem;
  const Objective f(problem.g, problem.loss, problem.samples(), {.chunk = 3});
  const auto application = quiet_ipopt();
  CHECK(minimize(*application, f).status == Ipopt::Solve_Succeeded);
  check_near(f.point(), problem.minimum, 1e-10);
  CHECK(application->Statistics()->IterationCount() == 1);
}

TEST_CASE("IPOPT backs off from where the loss is not finite") {
  const Graph<double> g;
  const auto w = g.parameter("w", {3.0});
  CHECK(minimize(*quiet_ipopt(), Objective(g, w - nn::log(w))).status == Ipopt::Solve_Succeeded);
  check_near(w.view(), {1}, 1e-7);
}

TEST_CASE("IPOPT reports constraints that cannot hold") {
  const Rosenbrock problem;
  (problem.a * problem.a).named("square");
  const Objective f(problem.g, problem.loss, {.constraints = {{"square", -2, -1}}});
  CHECK(minimize(*quiet_ipopt(), f).status == Ipopt::Infeasible_Problem_Detected);
  CHECK(f.best_value() == infinity);
}

TEST_CASE("a model without rules needs IPOPT's own Hessian, and its exceptions pass through") {
  const Rosenbrock problem;
  const Objective f(problem.g, watched<double>(problem.loss, [] {}));
  const auto application = quiet_ipopt();
  check_error([&] { minimize(*application, f); }, {"Lambda", "`tangents`"});
  application->Options()->SetStringValue("hessian_approximation", "limited-memory");
  CHECK(minimize(*application, f).status == Ipopt::Solve_Succeeded);
  check_near(f.point(), {1, 1}, 1e-6);

  f.assign(Point{-1.2, 1});
  const Objective failing(problem.g, failing_at(problem.loss, 5));
  check_error([&] { minimize(*application, failing); }, {"out of patience"});
  CHECK(fresh(problem.loss) == failing.best_value());
}

}  // namespace
}  // namespace tickgraph::testing
