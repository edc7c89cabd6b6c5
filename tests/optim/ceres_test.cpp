#include "tickgraph/adapters/ceres.hpp"

#include "optim/problems.hpp"

namespace tickgraph::testing {
namespace {

using adapters::minimize;
using LineSearch = ceres::GradientProblemSolver::Options;
using TrustRegion = ceres::Solver::Options;

template <class Options>
Options tight(int iterations = 200) {
  Options options;
  options.logging_type = ceres::SILENT;
  options.max_num_iterations = iterations;
  options.function_tolerance = 1e-15;
  options.parameter_tolerance = 1e-12;
  return options;
}

TEST_CASE_TEMPLATE("Ceres finds the minimum", Options, LineSearch, TrustRegion) {
  const Rosenbrock problem;
  const Objective f = Objective::least_squares(problem.g, problem.residuals);
  const auto early = minimize(tight<Options>(3), f);
  CHECK(early.termination_type == ceres::NO_CONVERGENCE);
  CHECK(early.final_cost == doctest::Approx(fresh(problem.loss) / 2).epsilon(1e-15));
  CHECK(minimize(tight<Options>(), f).termination_type == ceres::CONVERGENCE);
  check_near(f.point(), {1, 1}, 1e-7);
}

TEST_CASE("Levenberg-Marquardt fits a float model in chunks to float accuracy") {
  const Regression<float> problem;
  const Objective f =
      Objective::least_squares(problem.g, problem.residuals, problem.samples(), {.chunk = 3});
  auto options = tight<TrustRegion>();
  options.initial_trust_region_radius = 1e10;
  CHECK(minimize(options, f).final_cost == doctest::Approx(4 * problem.least_loss));
  check_near(f.point(), problem.minimum, 1e-6);
}

TEST_CASE("Ceres keeps to bounds where it can, and says where it cannot") {
  const Rosenbrock problem;
  // The entries are independent, since Ceres only creeps along a bound where they are coupled.
  const Objective f =
      Objective::least_squares(problem.g, nn::concatenate({problem.a - 1, problem.b - 1}),
                               {.bounds = {{"a", -1, 0.5}, {"b", 2, 3}}});
  check_error([&] { minimize(LineSearch(), f); }, {"bounds"});
  minimize(tight<TrustRegion>(), f);
  check_near(f.point(), {0.5, 2}, 0);
  check_error([&] { minimize(TrustRegion(), Objective(problem.g, problem.loss)); },
              {"least_squares"});
}

TEST_CASE("Ceres holds an entry whose limits are equal, and fits the rest") {
  const Rosenbrock problem;
  const auto fit = [&](const std::vector<Bound>& bounds) {
    const Objective f = Objective::least_squares(problem.g, problem.residuals, {.bounds = bounds});
    CHECK(minimize(tight<TrustRegion>(), f).termination_type == ceres::CONVERGENCE);
    return f.point();
  };
  check_near(fit({{"a", 0.5, 0.5}}), {0.5, 0.25}, 1e-7);
  check_near(fit({{"a", 2, 2}, {"b", 0, 3}}), {2, 3}, 0);
  check_near(fit({{"*", -1, -1}}), {-1, -1}, 0);
}

TEST_CASE("the function reaches a GradientProblem that takes a unique_ptr, as after Ceres 2.2") {
  struct LaterProblem {
    explicit LaterProblem(std::unique_ptr<ceres::FirstOrderFunction> given)
        : function(std::move(given)) {}
    std::unique_ptr<ceres::FirstOrderFunction> function;
  };
  const Rosenbrock problem;
  auto function = std::make_unique<adapters::CeresFunction>(Objective(problem.g, problem.loss));
  CHECK(detail::ceres_problem<LaterProblem>(std::move(function)).function->NumParameters() == 2);
}

TEST_CASE("Ceres backs off from NaN") {
  const Ball problem(-0.9);
  const Objective f(problem.g, problem.loss);
  const double cost = minimize(tight<LineSearch>(), f).final_cost;
  CHECK(cost == fresh(problem.loss));
  check_near(f.point(), {-0.9, 0}, 1e-7);
}

TEST_CASE_TEMPLATE("errors come through Ceres as they were thrown", Options, LineSearch,
                   TrustRegion) {
  const Rosenbrock problem;
  const Objective f = Objective::least_squares(problem.g, failing_at(problem.residuals, 5));
  check_error([&] { minimize(tight<Options>(), f); }, {"out of patience"});
  CHECK(f.best_value() == doctest::Approx(fresh(problem.loss) / 2).epsilon(1e-15));
}

TEST_CASE("the covariance of a straight line is the textbook's") {
  const Graph<double> g;
  const auto x = g.constant({0, 1, 2, 3});
  const auto slope = g.parameter("slope", {0.0});
  const auto errors = slope * x + g.parameter("offset", {0.0}) - Point{1, 2, 4, 9};
  const Objective f = Objective::least_squares(g, errors);
  minimize(tight<TrustRegion>(), f);
  // The variance is 4.2 / 2, and the inverse of {{14, 6}, {6, 4}} is {{4, -6}, {-6, 14}} / 20.
  check_near(adapters::covariance(f), {0.42, -0.63, -0.63, 1.47}, 1e-9);
  check_near(
      adapters::covariance(Objective::least_squares(g, errors, {.bounds = {{"offset", 0.1, 0.1}}})),
      {1.4 / 14, 0, 0, 0}, 1e-7);

  const Objective twice = Objective::least_squares(g, errors + g.parameter("again", {0.0}));
  check_error([&] { adapters::covariance(twice); }, {"only 2 of 3"});
  check_error([&] { adapters::covariance(Objective::least_squares(g, slope)); }, {"more than 3"});
}

TEST_CASE_TEMPLATE("Ceres refuses constraints", Options, LineSearch, TrustRegion) {
  const Rosenbrock problem;
  const Objective f = Objective::least_squares(problem.g, problem.residuals.named("errors"),
                                               {.constraints = {{"errors", 0, 1}}});
  check_error([&] { minimize(tight<Options>(), f); }, {"Ceres", "constraints"});
}

}  // namespace
}  // namespace tickgraph::testing
