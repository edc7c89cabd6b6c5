#include <doctest/doctest.h>

#include <numeric>
#include <vector>

#include "kernels/support.hpp"
#include "support/errors.hpp"
#include "tickgraph/graph/graph.hpp"
#include "tickgraph/modules/conv.hpp"
#include "tickgraph/modules/pad.hpp"
#include "tickgraph/modules/pool.hpp"

namespace tickgraph::testing {
namespace {

using Values = std::vector<double>;

Values values(const Var<double>& var) { return {var.view().begin(), var.view().end()}; }

Var<double> input(const Graph<double>& g, const char* name, const Shape& shape,
                  const Values& values) {
  auto x = g.input(name, shape);
  x.set(values);
  return x;
}

double dot(const Var<double>& a, const Var<double>& b) {
  REQUIRE(a.view().shape() == b.view().shape());
  return std::inner_product(a.view().begin(), a.view().end(), b.view().begin(), 0.0);
}

TEST_CASE("a transposed convolution with same padding drops what reaches past the end") {
  const Graph<double> g;
  const nn::ConvTranspose1d<double> up(1, 3, {.stride = 2});
  const auto y = up(input(g, "x", {1, 2, 1}, {1, 2}));
  up.weight().set({1, 10, 100});
  CHECK(values(y) == Values{1, 10, 102, 20});
}

TEST_CASE("a transposed convolution is the adjoint of the convolution with its weight") {
  for (const char* padding : {"same", "valid"}) {
    for (int variant = 0; variant < 5 * 3 * 2; ++variant) {
      const int kernel = 1 + variant % 5;
      const int stride = 1 + variant / 5 % 3;
      const Shape shape{2, 6 + variant / 15, 9 - variant / 15, 3};
      CAPTURE(variant);
      nn::ConvOptions options{.stride = {stride, 4 - stride}, .padding = padding, .bias = false};
      const nn::Conv2d<double> down(4, {kernel, 6 - kernel}, options);
      options.output_size = {shape[1], shape[2]};
      const nn::ConvTranspose2d<double> up(3, {kernel, 6 - kernel}, options);
      up.tie_weight(down.weight());

      const Graph<double> g;
      const auto x = input(g, "x", shape, random_values<double>(shape.size(), 1));
      const auto filtered = down(x);
      const auto y =
          input(g, "y", filtered.shape(), random_values<double>(filtered.shape().size(), 2));
      CHECK(dot(filtered, y) == doctest::Approx(dot(x, up(y))).epsilon(1e-13));
    }
  }
}

TEST_CASE("padding never wins a maximum of negative values") {
  const Graph<double> g;
  const auto x = input(g, "x", {1, 3, 1}, {-3, -5, -4});
  CHECK(values(nn::MaxPool1d<double>(2, {.stride = 1, .padding = 1})(x)) == Values{-3, -3, -4, -4});
}

TEST_CASE("padding wider than the input repeats its pattern") {
  const Graph<double> g;
  const auto x = input(g, "x", {1, 3, 1}, {1, 2, 3});
  CHECK(values(nn::Pad1d<double>({4, 1}, {.mode = "reflect"})(x)) ==
        Values{1, 2, 3, 2, 1, 2, 3, 2});
  CHECK(values(nn::Pad1d<double>({4, 0}, {.mode = "circular"})(x)) == Values{3, 1, 2, 3, 1, 2, 3});
}

TEST_CASE("the height and width may change between calls, but the channels may not") {
  const Graph<double> g;
  const auto x = g.input("x", {any, any, any, 1});
  const nn::Conv2d<double> sum(1, 2,
                               {.name = "sum", .padding = "valid", .weight_initializer = "ones"});
  const auto y = nn::GlobalAveragePool2d<double>()(sum(x));
  CHECK(y.shape() == Shape{any, 1});
  x.set(Values{1, 2, 3, 4}, {1, 2, 2, 1});
  CHECK(y.item() == 10);
  x.set(Values{1, 2, 3, 4, 5, 6}, {1, 2, 3, 1});
  CHECK(y.item() == 14);
  x.set(Values{1, 2}, {1, 1, 2, 1});
  check_error([&] { return y.item(); }, {"Conv2d 'sum': the window spans 2 positions of axis 1"});
  check_error(
      [&] {
        return sum(g.input("colour", {1, 4, 4, 3}));
      },
      {"the channels must be 1, got shape [1, 4, 4, 3]"});
}

TEST_CASE("a convolution refuses options that it has no use for") {
  const auto x = Graph<double>().input("x", {1, 4, 1});
  check_error([&] { return nn::Padding("full"); },
              {"padding must be same, valid, causal or numbers, got 'full'"});
  check_error([&] { return nn::Conv1d<double>(1, 1, {.output_size = 4})(x); },
              {"output_size is for transposed"});
}

}  // namespace
}  // namespace tickgraph::testing
