// Statistics and noise in real graphs.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "modules/table/rig.hpp"
#include "support/errors.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/dropout.hpp"
#include "tickgraph/modules/gaussian_noise.hpp"

namespace tickgraph::testing {
namespace {

using Values = std::vector<double>;

template <class Holder>
Values values_of(const Holder& holder) {
  const auto view = holder.view();
  return {view.begin(), view.end()};
}

void check_near(const Values& actual, const Values& expected, double limit = 1e-12) {
  check_close("values", Array{{actual.size()}, actual}, Array{{expected.size()}, expected}, limit);
}

/// A graph in training with one input of one channel.
struct Column {
  Column() { graph.set_training(true); }
  void set(const Values& values) const { x.set(values, {values.size(), 1}); }

  Graph<double> graph;
  Var<double> x = graph.input("x", {any, 1});
};

/// What a batch norm of one channel gives outside training, as its weights stand.
Values inferred(const nn::BatchNorm<double>& norm, Values x) {
  const double deviation = std::sqrt(norm.running_variance().view()[0] + 1e-4);
  for (double& value : x) value = (value - norm.running_mean().view()[0]) / deviation;
  return x;
}

}  // namespace

TEST_CASE("batch norm with momentum 0 takes the batch's moments, biased or not") {
  for (const bool unbiased : {false, true}) {
    const Column c;
    const nn::BatchNorm<double> norm({.momentum = 0, .unbiased = unbiased});
    const auto y = norm(c.x);
    c.set({1, 3});
    check_near(values_of(y), {-1 / std::sqrt(1.0001), 1 / std::sqrt(1.0001)});
    CHECK(values_of(norm.running_mean()) == Values{2});
    CHECK(values_of(norm.running_variance()) == Values{unbiased ? 2.0 : 1.0});
  }
}

TEST_CASE("batch norm in float matches double on values of mean 1e4 and deviation 1") {
  for (const int axis : {1, 2}) {
    Random random(3);
    Array x{{500, 4, 5}, Values(10000)};
    for (double& value : x.values) value = 1e4 + random.normal();
    const auto normalized = [&]<class T>(T) {
      const Rig<T> rig(nn::BatchNorm<T>({.axis = axis}), {x.shape}, true);
      rig.set_inputs({x});
      return rig.output_values()[0].values;
    };
    const Values single = normalized(0.0F);
    const Values twin = normalized(0.0);
    double worst = 0;
    for (std::size_t i = 0; i < twin.size(); ++i)
      worst = std::max(worst, std::abs(single[i] - twin[i]));
    CHECK(worst < 1e-2);
    CHECK(std::ranges::all_of(single, [](double value) { return std::isfinite(value); }));
  }
}

TEST_CASE("statistics move once for each forward in training, and at no other time") {
  const Column c;
  const nn::BatchNorm<double> norm({.momentum = 0.5});
  const auto y = norm(c.x);
  const auto loss = weighted_sum<double>({y});
  const auto mean = [&] { return norm.running_mean().view()[0]; };
  c.set({6, 10});
  CHECK(mean() == 0);
  y.view();
  CHECK(mean() == 4);
  CHECK(y.valid());
  y.view();
  c.graph.update();
  c.graph.backward(loss);
  c.graph.backward(loss);
  CHECK(mean() == 4);
  c.set({6, 10});
  c.graph.backward(loss);
  CHECK(mean() == 6);

  c.graph.set_training(false);
  check_near(values_of(y), inferred(norm, {6, 10}));
  c.graph.backward(loss);
  CHECK(mean() == 6);
  y.pin(Mode::training).view();
  CHECK(mean() == 7);
}

TEST_CASE("a batch too small for a statistic leaves it still") {
  const Column c;
  const nn::BatchNorm<double> norm({.momentum = 0.5, .unbiased = true});
  const auto y = norm(c.x);
  c.set({});
  CHECK(values_of(y).empty());
  CHECK(values_of(norm.running_mean()) == Values{0});
  c.set({4});
  CHECK(values_of(y) == Values{0});
  CHECK(values_of(norm.running_mean()) == Values{2});
  CHECK(values_of(norm.running_variance()) == Values{1});
}

TEST_CASE("an activation that throws leaves the statistics as they were") {
  const Column c;
  const auto refuse = [](double) -> double { throw Error("refused"); };
  const nn::BatchNorm<double> norm({.activation = refuse});
  const auto y = norm(c.x);
  c.set({1, 3});
  check_error([&] { y.view(); }, {"refused"});
  CHECK(values_of(norm.running_mean()) == Values{0});
}

TEST_CASE("a node pinned to inference follows the statistics that another node moves") {
  const Column c;
  const Column other;
  const nn::BatchNorm<double> norm({.name = "norm", .momentum = 0.5});
  const auto before = norm(c.x).pin(Mode::inference);
  const auto trained = norm(c.x);
  const auto after = norm(c.x).pin(Mode::inference);
  const auto elsewhere = norm(other.x).pin(Mode::inference);
  const auto loss = weighted_sum<double>({before, trained, after});
  other.set({5, 7, 8});

  double mean = 0;
  for (int step = 0; step < 16; ++step) {
    CAPTURE(step);
    const Values batch{1.0 + step, 3.0 + 2 * step};
    c.set(batch);
    if (step % 8 < 4) c.graph.update(before, after);
    elsewhere.view();
    if (step % 4 == 0) c.graph.update();
    if (step % 4 == 1) c.graph.update(before, trained, after);
    if (step % 4 == 2) c.graph.update(trained);
    if (step % 4 == 3) c.graph.backward(loss);
    CHECK(trained.valid());
    CHECK_FALSE(elsewhere.valid());
    check_near(values_of(before), inferred(norm, batch));
    check_near(values_of(after), inferred(norm, batch));
    check_near(values_of(elsewhere), inferred(norm, {5, 7, 8}));
    mean = (mean + (batch[0] + batch[1]) / 2) / 2;
    check_near(values_of(norm.running_mean()), {mean});
  }
}

TEST_CASE("a node in training that reads an inference node of its own module moves it once") {
  const Column c;
  const nn::BatchNorm<double> norm({.momentum = 0.5, .epsilon = 0});
  const auto first = norm(c.x).pin(Mode::inference);
  const auto second = norm(first);
  c.set({6, 10});
  check_near(values_of(second), {-1, 1});
  check_near(values_of(first), {2 / std::sqrt(2.5), 6 / std::sqrt(2.5)});
  CHECK(second.valid());
  CHECK(values_of(norm.running_mean()) == Values{4});
}

TEST_CASE("batch norm starts from its initializers, and then holds to its channels") {
  const auto threes = [](View<double> values, Random&) { std::ranges::fill(values, 3); };
  const nn::BatchNorm<double> norm({.name = "norm",
                                    .epsilon = 1,
                                    .scale_initializer = threes,
                                    .offset_initializer = "ones",
                                    .mean_initializer = "ones",
                                    .variance_initializer = threes});
  const Column c;
  c.set({5});
  CHECK(norm(c.x).pin(Mode::inference).item() == 7);
  check_error(
      [&] {
        norm(c.graph.input("wide", {any, 4}));
      },
      {"BatchNorm 'norm'", "axis -1 must have size 1, got shape [any, 4]"});
}

TEST_CASE("each training step on an unchanged input draws a mask, which its backward uses") {
  const Column c;
  const auto y = nn::Dropout<double>(0.75)(c.x);
  const Values ones(200, 1);
  c.set(ones);
  c.x.track_gradient();
  // A step must change something, as an optimizer does, but nothing that the dropout reads.
  const auto weight = c.graph.parameter("weight", 0.0);
  std::vector<Values> masks;
  for (int step = 1; step <= 2; ++step) {
    masks.push_back(values_of(y));
    c.graph.backward(y, ArrayRef<double>(ones, {200, 1}));
    CHECK(values_of(y) == masks.back());
    CHECK(copy_of(c.x.grad_view()).values == masks.back());
    CHECK(std::ranges::count(masks.back(), 0) + std::ranges::count(masks.back(), 4) == 200);
    weight.set(step);
  }
  CHECK(masks[0] != masks[1]);
}

TEST_CASE("noise follows the graph's mode unless its node is pinned") {
  for (const AnyModule<double>& module :
       {AnyModule<double>(nn::Dropout<double>()), AnyModule<double>(nn::GaussianNoise<double>())}) {
    const Column c;
    const Values ones(100, 1);
    c.set(ones);
    const auto follows = c.graph.apply(module, {c.x})[0];
    const auto always = c.graph.apply(module, {c.x})[0].pin(Mode::training);
    const auto never = c.graph.apply(module, {c.x})[0].pin(Mode::inference);
    for (const bool training : {true, false, true}) {
      c.graph.set_training(training);
      CHECK((values_of(follows) != ones) == training);
      CHECK(values_of(always) != ones);
      CHECK(values_of(always) != values_of(follows));
      CHECK(values_of(never) == ones);
    }
  }
}

TEST_CASE("Gaussian noise has its deviation, and follows from the graph's seed") {
  const auto noise = [](Seed seed) {
    const Graph<double> graph({.seed = seed});
    const auto zeros = graph.constant(Values(10000));
    return values_of(nn::GaussianNoise<double>(3)(zeros).pin(Mode::training));
  };
  double squares = 0;
  for (const double value : noise(1)) squares += value * value;
  CHECK(std::sqrt(squares / 10000) == doctest::Approx(3).epsilon(0.03));
  CHECK(noise(1) == noise(1));
  CHECK(noise(1) != noise(2));
}

}  // namespace tickgraph::testing
