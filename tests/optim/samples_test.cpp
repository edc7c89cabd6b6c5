#include "optim/problems.hpp"
#include "support/allocations.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/dropout.hpp"

namespace tickgraph::testing {
namespace {

using Rows = std::vector<std::size_t>;

const Point somewhere = {0.5, 1, -2};

TEST_CASE("chunks of any size give the whole data set's value and gradient") {
  const Regression<double> problem;
  const auto penalized =
      problem.loss + nn::sum(nn::power(problem.g.parameter(problem.line.weight()), 2));
  const auto summed = nn::sum(problem.residuals * problem.residuals);
  for (const auto& loss : {penalized, summed}) {
    problem.x.set(problem.xs);
    problem.y.set(problem.ys);
    Point expected(3);
    const double whole = Objective(problem.g, loss)(somewhere.data(), expected.data());
    for (const Size chunk : {1, 3, 8, 100, -1}) {
      const Objective f(problem.g, loss, problem.samples(),
                        {.chunk = chunk, .summed = loss == summed});
      Point gradient(3);
      CHECK(f(somewhere.data(), gradient.data()) == doctest::Approx(whole).epsilon(1e-14));
      check_near(gradient, expected, 1e-12);

      const Flat<double> flat = problem.g.flatten();
      f(flat.data(), flat.gradients().data());
      check_near(flat.gradients(), gradient, 0);
    }
  }
}

TEST_CASE("residuals that do not each belong to one sample are refused in several chunks") {
  const Regression<double> problem;
  const auto weights = nn::reshape(problem.g.parameter(problem.line.weight()), {2, 1});
  const auto ridged = nn::concatenate({problem.residuals, weights}, 0);
  const auto paired = problem.line(problem.x) - nn::sum(problem.y, {1});
  const auto centred = problem.residuals - nn::mean(problem.residuals);
  Samples<double> stored = problem.samples();
  const Samples<double> loaded(8, [&](const auto& graph, auto rows) { stored.load(graph, rows); });
  for (const Samples<double>& samples : {stored, loaded}) {
    const auto over = [&](const Var<double>& residuals, Size chunk) {
      return Objective::least_squares(problem.g, residuals, samples, {.chunk = chunk});
    };
    for (const Size chunk : {1, 3, 4, 7}) {
      const Objective f = over(ridged, chunk);
      const Point start = f.point();
      check_error([&] { f(Point{0, 0, 0}.data()); }, {"chunk", "ridge", "tg::any"});
      check_error([&] { f.residual_count(); }, {"ridge"});
      CHECK(f.point() == start);
      check_error([&] { over(paired, chunk)(somewhere.data()); },
                  {"pairs", "[any, 1] minus [any]"});
    }
    check_error([&] { over(centred, 4)(somewhere.data()); }, {"just one sample"});
    CHECK(over(ridged, any)(problem.minimum.data()) == 4 * problem.least_loss + (4 + 9) / 2.0);
  }
}

TEST_CASE_TEMPLATE("a loss that is not the mean or sum it is said to be is refused", T, float,
                   double) {
  const Regression<T> problem;
  const auto over = [&](const Var<T>& loss, bool summed) {
    return Objective(problem.g, loss, problem.samples(), {.chunk = 4, .summed = summed});
  };
  const double* p = somewhere.data();
  const auto sum = nn::sum(problem.residuals * problem.residuals);
  const auto paired = problem.line(problem.x) - nn::sum(problem.y, {1});
  check_error([&] { over(sum, false)(p); }, {"chunk", "{.summed = true}"});
  check_error([&] { over(problem.loss, true)(p); }, {"must be a sum"});
  check_error([&] { over(nn::sqrt(problem.loss), false)(p); }, {"must be a mean"});
  check_error([&] { over(nn::mean(paired * paired), false)(p); }, {"[any, 1] minus [any]"});

  const auto weight = problem.g.parameter(problem.line.weight());
  const Objective penalized = over(sum + nn::sum(weight * weight), true);
  penalized(Point{0, 0, 0}.data());
  check_error([&] { penalized(p); }, {"no penalty"});
}

TEST_CASE("the check of chunks passes a perfect fit and batch norm, and allocates only at first") {
  const Graph g;
  const auto x = g.input("x", {any, 16});
  const auto prediction = nn::Linear(1)(nn::tanh(nn::Linear(33)(x))) * 1000;
  Random random(1);
  std::vector<float> xs(40 * 16);
  for (float& value : xs) value = static_cast<float>(random.normal());
  x.set(xs, {40, 16});
  const std::vector<float> ys(prediction.view().begin(), prediction.view().end());
  const auto error = prediction - g.input("y", {any, 1});
  const Samples<> samples{{"x", {xs, {40, 16}}}, {"y", ys}};
  for (const auto& loss : {nn::mean(error * error), nn::mean(nn::abs(error))}) {
    const Objective f(g, loss, samples, {.chunk = 10});
    const Point p = f.point();
    CHECK(f(p.data()) < 1e-3);
    CHECK(allocations_in([&] {
            for (int call = 0; call < 8; ++call) f(p.data());
          }) == 0);
  }
  g.set_training(true);
  const auto normalized = nn::BatchNorm()(error + prediction);
  const Objective f(g, nn::mean(nn::abs(normalized)), samples, {.chunk = 10});
  CHECK(f(f.point().data()) > 0);
}

TEST_CASE("a batch is the mean over its rows, and is never the best") {
  const Regression<double> problem;
  const auto summed = nn::sum(problem.residuals * problem.residuals);
  const Rows rows = {6, 1, 6};
  double mean = 0;
  Point expected(3);
  for (const std::size_t row : rows) {
    const Point x = {problem.xs[2 * row], problem.xs[2 * row + 1], 1};
    const double error = 0.5 * x[0] + x[1] - 2 - problem.ys[row];
    mean += error * error / 3;
    for (std::size_t i = 0; i < 3; ++i) expected[i] += 2 * error * x[i] / 3;
  }
  for (const auto& loss : {problem.loss, summed}) {
    const Objective f(problem.g, loss, problem.samples(), {.chunk = 2, .summed = loss == summed});
    Point gradient(3);
    CHECK(f.batch(rows, somewhere.data(), gradient.data()) == doctest::Approx(mean).epsilon(1e-14));
    check_near(gradient, expected, 1e-13);
    CHECK(f.best_value() == infinity);
  }
}

TEST_CASE("each chunk has a mask of its own, and keeps it") {
  const Graph<double> g;
  const auto kept = nn::Dropout<double>(0.5)(g.input("x", {any, 64}));
  const auto loss = nn::mean(kept * g.parameter("w", Point(64, 1)));
  g.set_training(true);
  const Objective f(g, loss, Samples<double>{{"x", {Point(128, 1), {2, 64}}}}, {.chunk = 1});
  const Point p = f.point();
  const auto mask_of = [&](const Rows& rows) {
    Point mask(64);
    f.batch(rows, p.data(), mask.data());
    return mask;
  };
  const Point first = mask_of({0});
  const Point second = mask_of({1});
  CHECK(first != second);
  CHECK(mask_of({0}) == first);
  Point whole(64);
  f(p.data(), whole.data());
  for (std::size_t i = 0; i < 64; ++i) CHECK(whole[i] == (first[i] + second[i]) / 2);
}

TEST_CASE("samples are loaded a chunk at a time, and loading keeps the best point") {
  const Regression<double> problem;
  Samples<double> stored = problem.samples();
  std::vector<Rows> loads;
  const Samples<double> samples(8, [&](const Graph<double>& graph, auto rows) {
    loads.emplace_back(rows.begin(), rows.end());
    stored.load(graph, rows);
  });
  SUBCASE("several chunks") {
    const Objective f(problem.g, problem.loss, samples, {.chunk = 3});
    f(problem.minimum.data());
    CHECK(loads == std::vector<Rows>{{0, 1, 2}, {3, 4, 5}, {6, 7}});
    f(somewhere.data());
    f.batch(Rows{2}, somewhere.data());
    CHECK(f.restore_best() == problem.least_loss);
  }
  SUBCASE("one chunk stays in the graph until an input changes") {
    const Objective f(problem.g, problem.loss, samples);
    f(somewhere.data());
    f(problem.minimum.data());
    CHECK(loads.size() == 1);
    problem.x.set({{9, 9}});
    CHECK(f(problem.minimum.data()) == problem.least_loss);
  }
}

TEST_CASE("a Jacobian in chunks has the rows of the design matrix") {
  const Regression<float> problem;
  const Objective f =
      Objective::least_squares(problem.g, problem.residuals, problem.samples(), {.chunk = 3});
  REQUIRE(f.residual_count() == 8);
  Point residuals(8);
  Point jacobian(8 * 3);
  CHECK(f.residuals(problem.minimum.data(), residuals, jacobian.data()) == 4 * problem.least_loss);
  CHECK(f(problem.minimum.data()) == 4 * problem.least_loss);
  for (std::size_t i = 0; i < 8; ++i) {
    CHECK(residuals[i] == (i < 4 ? 0.25 : -0.25));
    check_near(std::span(jacobian).subspan(3 * i, 3), {problem.xs[2 * i], problem.xs[2 * i + 1], 1},
               0);
  }
}

TEST_CASE("samples that do not fit are refused") {
  const Regression<double> problem;
  const double* p = somewhere.data();
  const auto over = [&](const Samples<double>& samples) {
    return Objective(problem.g, problem.loss, samples);
  };
  check_error([] { Samples<double>{{"x", Point(3)}, {"y", Point(2)}}; }, {"'y'", "3 rows", "[2]"});
  check_error([] { Samples<double>{{"x", Point()}}; }, {"'x'", "at least one row"});
  check_error([] { Samples<double>(0, [](const auto&, auto) {}); }, {"count", "at least 1"});
  check_error([] { Samples<double>(1, nullptr); }, {"empty"});
  check_error([&] { over({{"z", Point(3)}})(p); }, {"'z'"});
  check_error([&] { over({{"x", Point(4)}})(p); }, {"'x'", "[any, 2]", "[4]"});
  check_error([&] { over({{"x", problem.xs}})(p); }, {"flat list", "16 samples", "{8, 2}"});
  check_error([&] { over({{"x", problem.xs}, {"y", problem.ys}}); }, {"'x' is a flat", "{8, 2}"});
  check_error([&] { over({{"y", problem.ys}, {"x", problem.xs}}); }, {"'x' is a flat", "{8, 2}"});
  check_error([&] { over(problem.samples()).batch(Rows{8}, p); }, {"below 8, got 8"});
  check_error([&] { over(problem.samples()).batch({}, p); }, {"at least one row"});
  check_error([&] { Objective(problem.g, problem.loss).batch(Rows{0}, p); }, {"Samples"});
}

}  // namespace
}  // namespace tickgraph::testing
