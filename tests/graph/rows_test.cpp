// Changing rows, and trials.

#include <cmath>
#include <numeric>
#include <sstream>

#include "support/allocations.hpp"
#include "support/errors.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/conv.hpp"
#include "tickgraph/modules/dropout.hpp"
#include "tickgraph/modules/layer_norm.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/modules/pool.hpp"
#include "tickgraph/modules/take.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/transform/derivatives.hpp"
#include "tickgraph/transform/edit.hpp"

namespace tickgraph::testing {
namespace {

using Reals = std::vector<double>;

Reals numbers_in(View<const double> view) { return {view.begin(), view.end()}; }

void check_near(View<const double> found, View<const double> expected) {
  REQUIRE(found.shape() == expected.shape());
  for (std::size_t i = 0; i < found.size(); ++i)
    REQUIRE(found[i] == doctest::Approx(expected[i]).epsilon(1e-12));
}

/// A ring of sites. Each has an energy from itself and its two neighbours.
struct Ring {
  explicit Ring(std::size_t count = 40) {
    Reals values(count);
    Reals indices;
    for (std::size_t i = 0; i < count; ++i) {
      values[i] = std::sin(static_cast<double>(i));
      const auto site = static_cast<double>(i);
      indices.insert(indices.end(), {site - 1, site, i + 1 == count ? 0 : site + 1});
    }
    x.set(values);
    near = nn::flatten(nn::Take<double>()(x, g.constant({indices, {count, 3}})));
    hidden = layer(near);
    energy = nn::sum(nn::Linear<double>(1)(hidden));
    g.update();
  }

  double fresh_energy() const { return g.clone().var(energy).item(); }
  std::uint64_t rows_for(const Var<double>& var) const {
    const std::uint64_t before = g.rows_evaluated();
    g.update(var);
    return g.rows_evaluated() - before;
  }

  Graph<double> g;
  Var<double> x = g.input("x", {any, 1});
  nn::Linear<double> layer{4, {.activation = "gelu"}};
  Var<double> near;
  Var<double> hidden;
  Var<double> energy;
};

TEST_CASE("a changed row runs only the rows that read it, and the printout says how many") {
  const Ring r;
  r.x.set_rows(39, 2.0);
  std::ostringstream text;
  text << r.hidden << '\n' << r.g;
  CHECK(text.str().starts_with("Var [40, 4] stale in 3 of 40 rows\n"));
  CHECK(text.str().find("[] stale = Sum") != std::string::npos);
  CHECK(r.rows_for(r.energy) == 4 * 3 + 1);
  CHECK(r.energy.item() == doctest::Approx(r.fresh_energy()).epsilon(1e-13));

  r.x.set_rows(5, {1, 2});
  r.x.set_rows({6, 20}, {3, 4});
  r.x.set_rows(std::vector<int>{20}, 5);
  CHECK(r.rows_for(r.near) == 2 * 7);
  CHECK(r.rows_for(r.energy) == 2 * 7 + 1);
  CHECK(numbers_in(r.x.view())[20] == 5);
  CHECK(r.energy.item() == doctest::Approx(r.fresh_energy()).epsilon(1e-13));
}

TEST_CASE("assign changes only the rows that differ") {
  const Ring r;
  Reals values = numbers_in(r.x.view());
  r.x.assign(values);
  CHECK(r.energy.valid());
  values[7] = NAN;
  r.x.assign(values);
  CHECK(r.rows_for(r.hidden) == 3 * 3);
  r.x.assign(values);
  CHECK(r.hidden.valid());
  r.x.assign(Reals(41, 1));
  CHECK(r.rows_for(r.hidden) == 3 * 40);
}

TEST_CASE("rows that do not fit are refused, and nothing changes") {
  const Graph<double> g;
  const auto x = g.input("x", {3, 2});
  const auto y = nn::tanh(x);
  check_error([&] { x.set_rows(0, {1, 2}); }, {"'x'", "no value"});
  x.set(1);
  g.update();
  check_error([&] { x.set_rows(2, {1, 2, 3, 4}); }, {"3 rows", "got row 3"});
  check_error([&] { x.set_rows(std::vector<int>{0, -2}, 5); }, {"got row -2"});
  check_error([&] { x.set_rows(0, {1, 2, 3}); }, {"rows of shape [2]", "[3]"});
  check_error([&] { x.set_rows({0, 1}, {1, 2}); }, {"needs 2 rows"});
  check_error([&] { x.set_rows(0, {{1}, {2}}); }, {"[2, 1]"});
  check_error([&] { y.set_rows(0, 1); }, {"an input"});
  CHECK(y.valid());
  CHECK(numbers_in(x.view()) == Reals(6, 1));
}

TEST_CASE("a sum does not drift over a million changes, and forgets a NaN") {
  const Graph g;
  const auto x = g.input("x", {1000});
  const auto total = nn::sum(x);
  x.set(0);
  Random random(1);
  for (int change = 0; change < 1'000'000; ++change) {
    const bool is_nan = change == 500;
    x.set_rows(is_nan ? 17 : random.below(1000), is_nan ? NAN : random.uniform(-1e4, 1e4));
    if (change % 16 == 0 || is_nan) REQUIRE((std::isnan(total.item()) || !is_nan));
  }
  const double exact = std::accumulate(x.view().begin(), x.view().end(), 0.0);
  CHECK(std::abs(total.item() - exact) < 0.05);  // A few roundings of sums near 1e5.
}

TEST_CASE("a backward after row changes is right, also where a node saves values") {
  const Ring r;
  r.x.track_gradient();
  r.x.set_rows(3, 1.5);
  r.g.update();
  r.g.backward(r.energy);
  const Graph<double> fresh = r.g.clone();
  fresh.backward(fresh.var(r.energy));
  check_near(r.x.grad_view(), fresh.var(r.x).grad_view());
  check_near(r.g.parameters()[0].grad_view(), fresh.parameters()[0].grad_view());
}

TEST_CASE("derivatives of a row-wise network are lazy by rows") {
  for (const std::size_t batch : {any, std::size_t{500}}) {
    const Graph<double> g;
    const auto x = g.input("x", {batch, 2});
    const auto u =
        nn::Linear<double>(1)(nn::gelu(nn::Linear<double>(5, {.activation = "tanh"})(x)));
    const std::vector derivatives{grad(nn::sum(u), x), grad(nn::mean(u * u), x), laplacian(u, x),
                                  jacobian(u, x, {.batched = true}),
                                  hessian(u, x, {.batched = true})};
    x.set(Reals(1000, 0.25));
    g.update();
    for (std::size_t i = 0; i < derivatives.size(); ++i) {
      CAPTURE(i);
      x.set_rows({9, 30 + i}, {1, -1, 0.5, 2});
      const std::uint64_t before = g.rows_evaluated();
      check_near(derivatives[i].view(), g.clone().var(derivatives[i]).view());
      CHECK(g.rows_evaluated() - before < 250);
      g.update();
    }
  }
}

TEST_CASE("derivatives through pooling, normalizing and noise are right after row changes") {
  const Graph<double> g;
  const auto x = g.input("x", {any, 4, 1});
  const auto summed = [](const Var<double>& y) { return nn::sum(nn::sin(y), {1, 2}); };
  const auto pooled = summed(nn::MaxPool1d<double>(2)(x));
  const auto normalized = summed(nn::LayerNorm<double>({.first_axis = 1})(x));
  const auto smoothed = summed(nn::Conv1d<double>(2, 3)(x));
  const auto noisy = summed(nn::Dropout<double>(0.5)(x));
  const auto scaled = summed(nn::BatchNorm<double>()(x));
  std::vector<Var<double>> derivatives;
  for (const auto& u : {pooled, normalized, smoothed, noisy, scaled})
    derivatives.insert(derivatives.end(),
                       {grad(nn::sum(u), x), jvp(u, x, x), hessian(u, x, {.batched = true})});
  Reals values(2000);
  Random random(1);
  for (double& value : values) value = random.normal();
  g.set_training(false);
  x.set(values, {500, 4, 1});
  g.update();
  for (std::size_t i = 0; i < derivatives.size(); ++i) {
    CAPTURE(i);
    x.set_rows(30 + i, {1, -1, 0.5, 2});
    const std::uint64_t before = g.rows_evaluated();
    const Graph<double> fresh = g.clone();
    REQUIRE(!fresh.var(derivatives[i]).valid());
    check_near(derivatives[i].view(), fresh.var(derivatives[i]).view());
    // Those through dropout and batch norm, which come last, may run whole.
    if (i < 9) CHECK(g.rows_evaluated() - before < 100);
    g.update();
  }
}

TEST_CASE("column sums, and a row that all share, follow row changes") {
  const Graph<double> g;
  const auto x = g.input("x", {any, 3});
  const auto offset = g.input("offset", {1, 3});
  const auto means = nn::mean(x + offset, 0);
  x.set(Reals(3000, 1));
  offset.set({{0, 1, 2}});
  g.update();
  const std::uint64_t before = g.rows_evaluated();
  x.set_rows({7, 999}, {1001, 1, 1, 1, 2001, -999});
  CHECK(numbers_in(means.view()) == Reals{2, 4, 2});
  CHECK(g.rows_evaluated() - before < 10);
  offset.set_rows(0, {{1, 1, 1}});
  CHECK(numbers_in(means.view()) == Reals{3, 4, 1});
}

TEST_CASE("an undone trial leaves everything as it was, and computes nothing") {
  const Ring r;
  const double before = r.energy.item();
  const Reals hidden = numbers_in(r.hidden.view());
  for (const bool whole : {false, true, false}) {
    {
      const auto trial = r.g.trial();
      whole ? r.x.set(Reals(40, 3)) : r.x.set_rows(11, 3.0);
      CHECK(r.energy.item() != before);
    }
    CHECK(r.rows_for(r.energy) == 0);
    CHECK(r.energy.item() == before);
    CHECK(numbers_in(r.hidden.view()) == hidden);
  }
  auto trial = r.g.trial();
  r.x.set_rows(12, 3.0);
  trial.keep();
  trial.undo();
  CHECK(r.energy.item() == doctest::Approx(r.fresh_energy()).epsilon(1e-13));
  CHECK(r.energy.item() != before);
}

TEST_CASE("a trial refuses what it could not undo") {
  const Ring r;
  const auto trial = r.g.trial();
  check_error([&] { nn::tanh(r.x); }, {"an edit", "trial"});
  check_error([&] { swap_module(r.hidden, nn::Linear<double>(4)); }, {"an edit"});
  check_error([&] { r.g.backward(r.energy); }, {"a backward"});
  check_error([&] { static_cast<void>(r.g.trial()); }, {"one trial"});
  check_error([&] { r.g.set_training(true); }, {"mode"});
  check_error([&] { r.hidden.pin(Mode::training); }, {"mode"});
  check_error([&] { r.x.set(Reals(41, 1)); }, {"shape"});
  CHECK(r.energy.valid());
}

TEST_CASE("a weight that is written in a trial leaves its readers stale") {
  const Ring r;
  {
    const auto trial = r.g.trial();
    r.x.set_rows(1, 2.0);
    r.layer.bias().set(0.5);
    r.g.update();
  }
  CHECK(r.near.valid());
  CHECK_FALSE(r.hidden.valid());
  CHECK(r.energy.item() == r.fresh_energy());
}

TEST_CASE("a trial undoes ticks, keeps noise and holds statistics") {
  const Graph<double> g;
  const auto x = g.input("x", {1, 2, 1});
  const auto past = g.delay({1, 1}, 0, {.steps = 3, .window = true});
  const auto count = g.delay({}, 0, {.steps = 2});
  past.feed(x);
  count.feed(count + 1);
  const nn::BatchNorm<double> norm;
  const auto noisy = nn::Dropout<double>(0.5)(norm(x) * Reals(30, 1));
  g.set_training(true);
  x.set({1, 2});
  g.tick();
  const State<double> state = g.state();
  const Reals drawn = numbers_in(noisy.view());
  const Reals mean = numbers_in(norm.running_mean().view());
  {
    const auto trial = g.trial();
    for (int tick = 0; tick < 4; ++tick) {
      x.set({3.0 + tick, 9});
      g.update();
      g.tick();
    }
    CHECK(numbers_in(past.view()) == Reals{9, 6, 9});
    g.reset();
  }
  CHECK(g.state() == state);
  CHECK(noisy.valid());
  CHECK(numbers_in(noisy.view()) == drawn);
  CHECK(numbers_in(norm.running_mean().view()) == mean);
}

TEST_CASE("moves allocate nothing once the first have run") {
  const Ring r(300);
  const auto move = [&](std::size_t site) {
    auto trial = r.g.trial();
    r.x.set_rows({site, (site * 7 + 100) % 300}, 0.1 * static_cast<double>(site));
    if (r.energy.item() > 0 && site % 2 == 0) trial.keep();
  };
  move(1);
  CHECK(allocations_in([&] {
          for (std::size_t site = 0; site < 300; ++site) move(site);
          r.x.set(r.x.view());
          r.g.update();
          move(3);
        }) == 0);
}

TEST_CASE("a sum with stale rows is right after a trial in which it ran whole") {
  for (const bool changes_again : {false, true}) {
    const Graph<double> g;
    const auto x = g.input("x", {100});
    const auto sum = nn::sum(x);
    x.set(1);
    CHECK(sum.item() == 100);
    x.set_rows(0, 2.0);
    {
      const auto trial = g.trial();
      x.set(5);
      CHECK(sum.item() == 500);
      x.set_rows(1, 6.0);
    }
    if (changes_again) x.set_rows(99, 11.0);
    CHECK(sum.item() == (changes_again ? 111 : 101));
  }
}

TEST_CASE("row changes and trials survive any failed allocation") {
  for (std::size_t granted = 0;; ++granted) {
    const Ring r;
    const double before = r.energy.item();
    const std::size_t start = allocations();
    try {
      const MemoryShortage shortage(MemoryShortage::unlimited, granted);
      const auto trial = r.g.trial();
      r.x.set_rows(4, 2.0);
      r.g.update();
    } catch (const std::exception&) {
      CHECK(r.energy.valid());
    }
    const bool had_enough = allocations() - start <= granted;
    REQUIRE(r.energy.item() == before);
    r.x.set_rows(5, 2.0);
    REQUIRE(r.energy.item() == doctest::Approx(r.fresh_energy()).epsilon(1e-13));
    if (had_enough && granted > 100) break;
  }
}

}  // namespace
}  // namespace tickgraph::testing
