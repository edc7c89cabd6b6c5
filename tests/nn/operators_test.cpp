// The umbrella header is here to show that it goes with xtensor's own operators.

#include <doctest/doctest.h>

#include <cmath>
#include <sstream>
#include <vector>

#include "support/errors.hpp"
#include "tickgraph/tickgraph.hpp"

namespace tickgraph::testing {
namespace {

template <class T>
bool holds(const Var<T>& var, const std::vector<T>& expected) {
  return std::vector<T>(var.view().begin(), var.view().end()) == expected;
}

}  // namespace

TEST_CASE_TEMPLATE("a number stands on either side of a Var", T, float, double) {
  const Graph<T> g;
  const Var<T> x = g.constant({2, 8});
  CHECK(holds(x + 1, {3, 9}));
  CHECK(holds(1.0 - x, {-1, -7}));
  CHECK(holds(0.5F * x * x, {2, 32}));
  CHECK(holds(x / std::size_t{2} - 16 / x, {-7, 2}));
  CHECK(holds(-x, {-2, -8}));
}

TEST_CASE("an array stands on either side of a Var, and is copied") {
  const Graph g;
  Var x = g.constant({2, 8});
  xt::xarray<float> array = {1, 4};
  xt::xarray<double> column = {1, 2};
  column.reshape({2, 1});
  const Var product = x * array;
  array[0] = 2;
  CHECK(holds(product, {2, 32}));
  CHECK(holds(array / x, {1, 0.5}));
  CHECK(holds(column + x, {3, 9, 4, 10}));
  CHECK(holds((x + x) - array * 2, {0, 8}));
  CHECK(holds((array + 1) - x, {1, -3}));
  CHECK(holds(x.value() * x, {4, 64}));
  CHECK(holds(std::vector<int>{1, 2} * x, {2, 16}));
  CHECK(nn::mse(x, array).item() == 8);
}

TEST_CASE("modules, bare parameters and constants mix in one formula") {
  Graph<double> g;
  const xt::xarray<double> row = {1, 2, 3};
  auto x = g.constant(row);
  nn::Linear<double> a(3), b(3, {.bias = false});
  auto y = a(x);
  b.tie_weight(a.weight());
  a.weight().set(xt::zeros<double>({3, 3}));
  a.bias().freeze();
  auto w = g.parameter("w", row * 2);
  auto s = nn::sum(nn::tanh(y + b(x)) * w + 1.0);
  g.backward(s);
  CHECK(s.item() == 3);
  CHECK(a.weight().grad()(2, 1) == 2 * 3 * 4);  // Two uses, each of x[2] w[1].
}

TEST_CASE("an operator that fails leaves no constant behind") {
  const Graph g;
  const Var x = g.input("x", {2});
  const auto printed = [&] { return (std::ostringstream() << g).str(); };
  const std::string before = printed();
  check_error([&] { x + std::vector{1, 2, 3}; }, {"Add", "[2] and [3] do not broadcast"});
  check_error([&] { x - Graph().input("y", {2}); }, {"two graphs"});
  check_error([&] { 2 * Var(); }, {"empty"});
  CHECK(printed() == before);
}

TEST_CASE("each function applies its own module, with its arguments") {
  const Graph<double> g;
  const Var x = g.constant({-2, 0.5});
  const auto first = [](const Var<double>& y) {
    return doctest::Approx(y.view()[0]).epsilon(1e-9);
  };
  const double sigmoid = 1 / (1 + std::exp(2));
  CHECK(first(nn::relu(x)) == 0);
  CHECK(first(nn::leaky_relu(x)) == -0.02);
  CHECK(first(nn::leaky_relu(x, 0.5)) == -1);
  CHECK(first(nn::tanh(x)) == std::tanh(-2));
  CHECK(first(nn::sigmoid(x)) == sigmoid);
  CHECK(first(nn::gelu(x)) == -std::erfc(std::sqrt(2)));
  CHECK(first(nn::silu(x)) == -2 * sigmoid);
  CHECK(first(nn::elu(x, 3)) == 3 * std::expm1(-2));
  CHECK(first(nn::softplus(x)) == std::log1p(std::exp(-2)));
  CHECK(first(nn::exp(x)) == std::exp(-2));
  CHECK(first(nn::log(-x)) == std::log(2));
  CHECK(first(nn::sqrt(nn::abs(x))) == std::sqrt(2));
  CHECK(first(nn::power(x, 3)) == -8);
  CHECK(first(nn::clamp(x, -1, 0)) == -1);
  CHECK(first(nn::activate(x, "power(2)")) == 4);
  CHECK(first(nn::stop_gradient(x)) == -2);
  CHECK(first(nn::softmax(x)) == 1 / (1 + std::exp(2.5)));
  CHECK(first(nn::log_softmax(x)) == -std::log1p(std::exp(2.5)));
  CHECK(first(nn::sum(x)) == -1.5);
  CHECK(first(nn::mean(x)) == -0.75);
  CHECK(first(nn::max(x)) == 0.5);
  CHECK(first(nn::min(x)) == -2);
  CHECK(first(nn::l1(x, 2 * x)) == 1.25);
  CHECK(first(nn::huber(x, 2 * x, 0.5)) == 0.5);
}

}  // namespace tickgraph::testing
