#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "formats/support.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/cross_entropy.hpp"
#include "tickgraph/modules/dropout.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/modules/losses.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/optim/rules.hpp"
#include "tickgraph/train/data.hpp"
#include "tickgraph/train/extensions.hpp"
#include "tickgraph/train/trainer.hpp"

namespace tickgraph::testing {

using Rows = std::vector<std::size_t>;
using Options = train::TrainerOptions<double>;
using Trainer = train::Trainer<double>;
using Array = train::Array<double>;
using Data = train::Data<double>;

template <class Values>
Numbers numbers(const Values& values) {
  return {values.begin(), values.end()};
}

inline Numbers numbers(const Array& array) {
  Numbers all;
  for (std::size_t row = 0; row < array.rows(); ++row) {
    all.insert(all.end(), array[row].begin(), array[row].end());
  }
  return all;
}

inline Numbers weights_of(const Graph<double>& graph) {
  Numbers all;
  for (const auto& [name, weight] : graph.weights()) {
    all.insert(all.end(), weight.view().begin(), weight.view().end());
  }
  return all;
}

inline Numbers column_of(const train::History& history, std::string_view channel) {
  Numbers values;
  for (std::size_t epoch = 0; epoch < history.size(); ++epoch) {
    values.push_back(history.at(epoch, channel));
  }
  return values;
}

inline void check_near(const Numbers& found, const Numbers& expected, double tolerance = 1e-12) {
  REQUIRE(found.size() == expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    CAPTURE(i);
    CHECK(found[i] == doctest::Approx(expected[i]).epsilon(tolerance));
  }
}

/// Points in the plane, around one of three centres each.
inline Data blobs(std::size_t rows) {
  Random random(1);
  Numbers points;
  Numbers labels;
  for (std::size_t row = 0; row < rows; ++row) {
    const auto label = static_cast<double>(row % 3);
    points.push_back(3 * std::cos(2 * label) + random.normal());
    points.push_back(3 * std::sin(2 * label) + random.normal());
    labels.push_back(label);
  }
  return {{"x", Array(points, {rows, 2})}, {"label", labels}};
}

/// For `blobs`. A noisy one has batch norm and dropout.
struct Classifier {
  explicit Classifier(bool noisy = false, Seed seed = 0, Size units = 8) : graph({.seed = seed}) {
    auto h = nn::Linear<double>(units, {.name = "hidden", .activation = "tanh"})(x);
    if (noisy) h = nn::Dropout<double>(0.25)(nn::BatchNorm<double>({.name = "norm"})(h));
    logits = nn::Linear<double>(3, {.name = "out"})(h).named("logits");
    loss = nn::CrossEntropy<double>()(logits, label);
  }

  Graph<double> graph;
  Var<double> x = graph.input("x", {any, 2});
  Var<double> label = graph.input("label", {any});
  Var<double> logits;
  Var<double> loss;
};

/// The mean of (w - y)^2 from w = 0, which is simple enough to follow by hand.
struct Level {
  explicit Level(double rate = 0.25) : sgd(graph.flatten(), {.learning_rate = rate}) {}

  Graph<double> graph;
  Var<double> y = graph.input("y", {any});
  Var<double> w = graph.parameter("w", 0);
  Var<double> loss = nn::MSE<double>()(y * 0 + w, y);
  optim::SGD<double> sgd;
};

/// Calls a function when the history has a new row.
struct OnMonitor : train::Extension<double> {
  explicit OnMonitor(std::function<void(Trainer&)> call) : call(std::move(call)) {}
  void on_monitor(Trainer& trainer) override { call(trainer); }
  std::function<void(Trainer&)> call;
};

}  // namespace tickgraph::testing
