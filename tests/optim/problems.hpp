#pragma once

// Small problems whose minima are known, for every solver's tests.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <memory>
#include <vector>

#include "support/errors.hpp"
#include "tickgraph/modules/lambda.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/optim/objective.hpp"

namespace tickgraph::testing {

using Point = std::vector<double>;

inline constexpr double infinity = std::numeric_limits<double>::infinity();

template <class Values>
void check_near(const Values& actual, const Point& expected, double tolerance) {
  REQUIRE(actual.size() == expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    CHECK_MESSAGE(std::abs(actual[i] - expected[i]) <= tolerance, "entry ", i, " is ", actual[i],
                  ", off by ", actual[i] - expected[i]);
  }
}

/// The loss at the model's parameters, from a graph that has computed nothing.
template <class T>
double fresh(const Var<T>& loss) {
  return loss.graph().clone().var(loss).item();
}

/// (1 - a)^2 + 100 (b - a^2)^2, from (-1.2, 1). Its minimum is 0 at (1, 1). With a <= 0.5 it is
/// 0.25 at (0.5, 0.25).
struct Rosenbrock {
  Graph<double> g;
  Var<double> a = g.parameter("a", {-1.2});
  Var<double> b = g.parameter("b", {1.0});
  Var<double> residuals = nn::concatenate({1 - a, 10 * (b - a * a)});
  Var<double> loss = nn::sum(residuals * residuals);
};

/// Fits y = 2 u - 3 v + 0.5 + e to 8 samples. The error e is orthogonal to u, v and 1, so the
/// minimum is at those constants, where the mean squared error is that of e.
template <class T>
struct Regression {
  static constexpr std::size_t count = 8;
  static constexpr double least_loss = 0.0625;
  const Point minimum = {2, -3, 0.5};

  Regression() {
    for (std::size_t i = 0; i < count; ++i) {
      const auto sign = [i](int bit) { return (i >> bit & 1) != 0 ? T{1} : T{-1}; };
      const T u = sign(0) + sign(1) / 2 + 1;
      const T v = sign(1) + sign(0) / 4;
      xs.insert(xs.end(), {u, v});
      ys.push_back(2 * u - 3 * v + T{0.5} + sign(2) / 4);
    }
    x.set(xs);
    y.set(ys);
  }

  Samples<T> samples() const { return {{"x", {xs, {count, 2}}}, {"y", ys}}; }

  std::vector<T> xs;
  std::vector<T> ys;
  Graph<T> g;
  Var<T> x = g.input("x", {any, 2});
  Var<T> y = g.input("y", {any, 1});
  nn::Linear<T> line{1, {.name = "line"}};
  Var<T> residuals = line(x) - y;
  Var<T> loss = nn::mean(residuals * residuals);
};

/// Problem 71 of Hock and Schittkowski's collection, over an input, with its published solution.
struct Hs71 {
  Hs71() {
    x.set({1, 5, 5, 1});
    (parts[0] * parts[1] * parts[2] * parts[3]).named("product");
    nn::sum(x * x).named("squares");
  }
  Objective objective() const {
    return {g,
            cost,
            {.bounds = {{"x", 1, 5}},
             .over = {"x"},
             .constraints = {{"product", 25}, {"squares", 40, 40}}}};
  }

  static constexpr double least_cost = 17.0140173;
  const Point minimum = {1, 4.7429996, 3.8211500, 1.3794083};
  Graph<double> g;
  Var<double> x = g.input("x", {4});
  std::vector<Var<double>> parts = nn::split(x, 4);
  Var<double> cost = parts[0] * parts[3] * (parts[0] + parts[1] + parts[2]) + parts[2];
};

/// The squared distance from (centre, 0), but NaN outside the unit ball. It starts at (-0.25, 0).
struct Ball {
  explicit Ball(double centre)
      : loss(nn::sum(nn::power(w - Point{centre, 0}, 2)) +
             0 * nn::sqrt(nn::sqrt(1 - nn::sum(w * w)))) {}

  Graph<double> g;
  Var<double> w = g.parameter("w", {-0.25, 0.0});
  Var<double> loss;
};

/// Passes `x` on, and calls `on_run` at each forward.
template <class T>
Var<T> watched(const Var<T>& x, const std::function<void()>& on_run) {
  return nn::Lambda<T>(
      [on_run](auto& c) {
        on_run();
        std::ranges::copy(c.input(0), c.output(0).data());
      },
      [](auto& c) {
        const auto dx = c.input_grad(0);
        for (std::size_t i = 0; i < dx.size(); ++i) dx[i] += c.output_grad(0)[i];
      })(x);
}

/// Passes `x` on, but throws "out of patience" at one of its runs, counting from 1.
inline Var<double> failing_at(const Var<double>& x, int run) {
  return watched(x, [left = std::make_shared<int>(run)] {
    if (--*left == 0) throw Error("out of patience");
  });
}

}  // namespace tickgraph::testing
