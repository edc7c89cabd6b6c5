#include <sstream>

#include "modules/table/derived_rig.hpp"
#include "optim/problems.hpp"
#include "support/allocations.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/conv.hpp"
#include "tickgraph/modules/dropout.hpp"
#include "tickgraph/modules/embedding.hpp"
#include "transform/derivative/for_solvers.hpp"

namespace tickgraph::testing {
namespace {

Point jacobian_at(const Objective& f, const Point& point) {
  Point residuals(f.residual_count());
  Point rows(residuals.size() * f.size(), 7);
  f.residuals(point.data(), residuals, rows.data());
  return rows;
}

/// The Jacobian by the graph's parameters, from a backward pass for each entry.
Point by_backward_passes(const Var<double>& y) {
  const Graph<double> g = y.graph();
  Point rows;
  for (std::size_t i = 0; i < y.view().size(); ++i) {
    Point seed(y.view().size());
    seed[i] = 1;
    g.backward(y, ArrayRef<double>(seed, y.view().shape()));
    for (const auto& parameter : g.parameters())
      rows.insert(rows.end(), parameter.grad_view().begin(), parameter.grad_view().end());
  }
  return rows;
}

void check_jacobian(const Var<double>& y) {
  const Objective f = Objective::least_squares(y.graph(), y);
  const Point rows = jacobian_at(f, f.point());
  check_near(rows, by_backward_passes(y), 1e-11);
}

bool goes_by_rows(const Var<double>& y) {
  const Graph<double> copy = y.graph().clone();
  std::vector<Var<double>> variables;
  for (const auto& parameter : copy.parameters()) variables.push_back(copy.parameter(parameter));
  return detail::terms_by_rows(copy.var(y), variables).has_value();
}

Var<double> drawn_input(const Graph<double>& g, const nn::SampleInput& sample) {
  Var<double> x = g.input("", sample.shape);
  assign(x, draw({sample}, 6)[0]);
  return x;
}

TEST_CASE("a least-squares Jacobian is right with every module before or after a parameter") {
  for_each_row([](const Row& row) {
    Rig<double> rig(row);
    if (rig.draws_noise() || rig.outputs[0].view().size() > 200) return;
    std::vector<Var<double>> inputs = rig.inputs;
    if (rig.passes_gradient(0)) inputs[0] = inputs[0] * rig.graph.parameter("gain", 1.0);
    check_jacobian(rig.graph.apply(rig.module, inputs)[0] * rig.graph.parameter("scale", 0.5));
  });
}

TEST_CASE("the usual models get their Jacobians from one pass, and the others another way") {
  const Graph<double> g;
  const Var<double> x = drawn_input(g, reals({any, 2}));
  const nn::Linear<double> first(3, {.activation = "tanh"});
  Var<double> y;
  bool independent = true;
  SUBCASE("a network") { y = nn::Linear<double>(1)(first(x)); }
  SUBCASE("several residuals a row, and a tie") {
    const nn::Linear<double> back(2, {.transposed = true});
    back.tie_weight(first.weight());
    y = back(first(x)) - x;
  }
  SUBCASE("a formula of one vector") {
    const auto b = nn::split(g.parameter("b", {1.5, 0.5, 2.0}), 3);
    y = b[0] * nn::exp(-nn::square(nn::slice(x, 1, 0, 1) - b[1]) / (b[2] * b[2])) + b[0];
  }
  SUBCASE("a convolution and an embedding") {
    const Var<double> tokens = nn::Embedding<double>(4, 2)(drawn_input(g, labels({any, 3}, 4)));
    y = nn::mean(nn::Conv1d<double>(2, 2, {.activation = "gelu"})(tokens), 1);
  }
  SUBCASE("a Laplacian") { y = laplacian(nn::Linear<double>(1)(first(x)), x); }
  SUBCASE("batch norm") {
    y = nn::BatchNorm<double>()(first(x));
    SUBCASE("in inference") {}
    SUBCASE("in training, where the moments are shared values") { g.set_training(true); }
  }
  SUBCASE("rows that add up") {
    y = nn::cumsum(first(x), 0);
    independent = false;
  }
  SUBCASE("a row that serves all") {
    const Var<double> one = g.input("one", {any, 2});
    one.set({{1, 2}});
    y = nn::sin(first(one) + first(x));
  }
  CHECK(goes_by_rows(y) == independent);
  check_jacobian(y);
}

TEST_CASE_TEMPLATE("a Jacobian is the same for every chunk, and allocates nothing", T, float,
                   double) {
  const Regression<T> problem;
  Point expected;
  for (std::size_t i = 0; i < problem.count; ++i)
    expected.insert(expected.end(), {problem.xs[2 * i], problem.xs[2 * i + 1], 1});
  std::ostringstream before;
  before << problem.g.clone();
  for (const std::size_t chunk : {1, 3, 8}) {
    const Objective f =
        Objective::least_squares(problem.g, problem.residuals, problem.samples(), {.chunk = chunk});
    Point residuals(problem.count);
    Point rows(expected.size());
    const auto run = [&] { f.residuals(problem.minimum.data(), residuals, rows.data()); };
    run();
    CHECK(allocations_in(run) == 0);
    check_near(rows, expected, 1e-6);
    check_near(jacobian_at(f.clone(), problem.minimum), expected, 1e-6);
  }
  std::ostringstream after;
  after << problem.g.clone();
  CHECK(after.str() == before.str());
}

TEST_CASE("a parameter with no room for another axis has a Jacobian") {
  const Graph<double> g;
  check_jacobian(nn::sin(g.parameter("w", {Point{1, 2}, Shape{1, 1, 1, 1, 1, 1, 1, 2}})));
}

TEST_CASE("a Jacobian follows the inputs, the mode and the held noise") {
  const Graph<double> g;
  const Var<double> x = drawn_input(g, reals({any, 2}));
  const Var<double> y = nn::Dropout<double>(0.5)(x * g.parameter("w", {1.0, 1.0}));
  const Objective f = Objective::least_squares(g, y);
  const Point point = {2, 4};
  for (const bool training : {false, true, false}) {
    g.set_training(training);
    assign(x, draw({reals({any, 2})}, 6, training ? 1 : 2)[0]);
    const Point rows = jacobian_at(f, point);
    Point residuals(12);
    f.residuals(point.data(), residuals);
    CHECK((std::ranges::count(residuals, 0) > 0) == training);
    for (std::size_t i = 0; i < residuals.size(); ++i)
      CHECK(rows[2 * i + i % 2] * point[i % 2] == doctest::Approx(residuals[i]));
  }
}

}  // namespace
}  // namespace tickgraph::testing
