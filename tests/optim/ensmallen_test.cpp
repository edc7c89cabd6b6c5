#include "tickgraph/adapters/ensmallen.hpp"

#include <armadillo>
#include <ensmallen.hpp>

#include "optim/problems.hpp"

namespace tickgraph::testing {
namespace {

using adapters::EnsmallenFunction;
using adapters::minimize;

TEST_CASE("ensmallen's L-BFGS finds the minimum") {
  const Rosenbrock problem;
  const Objective f(problem.g, problem.loss);
  const double value = minimize(ens::L_BFGS(), f);
  CHECK(value == fresh(problem.loss));
  check_near(f.point(), {1, 1}, 1e-5);
}

TEST_CASE("ensmallen's Adam fits a float model from shuffled batches") {
  const Regression<float> problem;
  const Objective f(problem.g, problem.loss, problem.samples());
  ens::Adam adam(0.01, 3, 0.9, 0.999, 1e-8, 12000, -1);
  CHECK(minimize(adam, f) == doctest::Approx(problem.least_loss).epsilon(1e-3));
  check_near(f.point(), problem.minimum, 0.02);
}

TEST_CASE("the separable form gives sums, in any order of the samples") {
  const Regression<double> problem;
  EnsmallenFunction function(Objective(problem.g, problem.loss, problem.samples()));
  REQUIRE(function.NumFunctions() == 8);
  const arma::mat point(Point{0.5, 1, -2});
  arma::mat whole;
  const double mean = function.EvaluateWithGradient(point, whole);
  const double unshuffled = function.Evaluate(point, 0, 3);
  function.Shuffle();
  CHECK(function.Evaluate(point, 0, 3) != unshuffled);
  arma::mat head;
  arma::mat tail;
  const double sum = function.EvaluateWithGradient(point, 0, head, 3) +
                     function.EvaluateWithGradient(point, 3, tail, 5);
  CHECK(sum == doctest::Approx(8 * mean).epsilon(1e-14));
  for (std::size_t i = 0; i < 3; ++i) CHECK(head[i] + tail[i] == doctest::Approx(8 * whole[i]));
  check_error([&] { function.Evaluate(point, 6, 3); }, {"8 samples, got 3 from 6"});
  check_error([&] { function.Evaluate(arma::mat(2, 2)); }, {"3 entries, got 4"});
}

TEST_CASE("ensmallen refuses what it cannot do, and passes errors on") {
  const Rosenbrock problem;
  const Objective f(problem.g, failing_at(problem.loss, 5));
  check_error([&] { minimize(ens::L_BFGS(), f); }, {"out of patience"});
  ens::Adam adam;
  check_error([&] { minimize(adam, f); }, {"Samples"});
  const Objective bounded(problem.g, problem.loss, {.bounds = {{"a", 0, 1}}});
  check_error([&] { minimize(adam, bounded); }, {"bounds"});
}

TEST_CASE("ensmallen refuses constraints") {
  const Rosenbrock problem;
  const Objective f(problem.g, problem.loss.named("loss"), {.constraints = {{"loss", 0, 1}}});
  check_error([&] { adapters::minimize(ens::L_BFGS(), f); }, {"ensmallen", "constraints"});
}

}  // namespace
}  // namespace tickgraph::testing
