// What the table cannot say: particular values, ties and errors after a first use.

#include <doctest/doctest.h>

#include <cmath>
#include <limits>

#include "modules/table/array.hpp"
#include "support/errors.hpp"
#include "tickgraph/graph/check_gradient.hpp"
#include "tickgraph/graph/graph.hpp"
#include "tickgraph/modules/lambda.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/modules/reductions.hpp"
#include "tickgraph/modules/take.hpp"
#include "tickgraph/nn/functions.hpp"

namespace tickgraph::testing {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();
constexpr float nan = std::numeric_limits<float>::quiet_NaN();

void check_values(View<const float> view, const std::vector<double>& expected) {
  check_close("the array", copy_of(view), {view.shape(), expected}, 1e-6);
}

std::string text_of(const nn::Activation& activation) {
  return std::get<std::string>(activation.to_setting());
}

}  // namespace

TEST_CASE("an activation's text gives back the same activation") {
  CHECK(text_of({}) == "identity");
  CHECK(text_of("leaky_relu") == "leaky_relu(0.01)");
  CHECK(text_of({"leaky_relu", 0.1 + 0.2}) == "leaky_relu(0.30000000000000004)");
  CHECK(text_of(std::string("clamp( -inf,6 )")) == "clamp(-inf, 6)");
  CHECK(text_of(nn::Activation::from_setting("power(-1e-07)")) == "power(-1e-07)");
  CHECK(nn::Activation("clamp", 0, 6).name() == "clamp");
  CHECK(nn::Activation([](double x) { return x; }).name() == "custom");
}

TEST_CASE("a wrong activation is refused with what would be right") {
  check_error([] { text_of("ReLU"); }, {"no activation 'ReLU'", "relu, leaky_relu"});
  check_error([] { text_of("power"); }, {"arguments of power must be 1, got 0"});
  check_error([] { text_of({"tanh", 2}); }, {"arguments of tanh must be 0, got 1"});
  check_error([] { text_of({"clamp", 0, nan}); }, {"low <= high, got 0 and nan"});
  check_error([] { text_of(nn::Activation::Function{}); }, {"must not be empty"});
  for (const char* text :
       {"elu(", "elu()", "elu(1", "elu(1,)", "elu(x)", "elu(1) ", "elu(1e999)"}) {
    check_error([&] { text_of(text); }, {"must look like", text});
  }
}

TEST_CASE("a function without a derivative runs, and its gradient is an error") {
  const Graph g;
  const Var x = g.parameter("x", {1, 2});
  const nn::Linear layer(1, {.name = "layer", .activation = [](double z) { return z * z; }});
  const Var y = layer(x);
  layer.weight().set({3, 4});
  CHECK(y.item() == 121);
  check_error([&] { g.backward(y); }, {"Linear 'layer'", "derivative"});

  const Var z = nn::Lambda([](auto& c) { c.output(0)[0] = c.input(0)[0] + 1; })(y);
  CHECK(z.item() == 122);
  check_error([&] { g.backward(z); }, {"Lambda", "backward function"});
}

TEST_CASE("a Lambda's setup decides its output's shape") {
  const Graph g;
  const nn::Lambda count([](auto& c) { c.output(0)[0] = c.input(0).size(); }, {},
                         [](auto& s) { s.output({}); });
  CHECK(count(g.constant({5, 6, 7})).item() == 3);
}

TEST_CASE("a Linear keeps the width of its first input") {
  const Graph g;
  const nn::Linear hidden(256, {.name = "hidden", .bias = false});
  hidden(g.input("x", {any, 784}));
  CHECK(hidden.weight().shape() == Shape{784, 256});
  check_error(
      [&] {
        hidden(g.input("images", {32, 28, 28}));
      },
      {"Linear 'hidden': the last axis must be 784, got shape [32, 28, 28]"});
  check_error([&] { hidden.bias(); }, {"Linear 'hidden'", "without a bias"});
}

TEST_CASE("a Linear's weight and bias have an initializer each") {
  const Graph g;
  const Var x = g.constant({1, 2});
  const nn::Linear usual(2);
  usual(x);
  check_values(usual.bias().view(), {0, 0});
  check_values(nn::Linear(2, {.weight_initializer = "ones", .bias_initializer = "ones"})(x).view(),
               {4, 4});
}

TEST_CASE("a decoder uses its encoder's weight transposed") {
  const Graph<double> g;
  const Var x = g.constant({{1, 2, 3}});
  const nn::Linear<double> encoder(2, {.bias = false});
  const nn::Linear<double> decoder(3, {.bias = false, .transposed = true});
  decoder.tie_weight(encoder.weight());
  const Var y = decoder(encoder(x));
  encoder.weight().set({{1, 0}, {0, 1}, {1, 1}});
  CHECK(copy_of(y.view()).values == std::vector<double>{4, 5, 9});
  CHECK(g.flatten().size() == 6);
  CHECK(check_gradient(g, y).ok);
}

TEST_CASE("losses on logits stay finite at 1e4 and -1e4") {
  const Graph g;
  const Var logits = g.parameter("logits", {{1e4, -1e4}, {1e4, -1e4}});
  const Var one_hot = g.constant({{1, 0}, {0, 1}});
  for (const Var<>& targets : {g.constant({0, 1}), one_hot}) {
    const Var loss = nn::cross_entropy(logits, targets);
    g.backward(loss);
    CHECK(loss.item() == 1e4);
    check_values(logits.grad_view(), {0, 0, 0.5, -0.5});
  }
  const Var binary = nn::binary_cross_entropy(logits, one_hot);
  g.backward(binary);
  CHECK(binary.item() == 5e3);
  check_values(logits.grad_view(), {0, 0, 0.25, -0.25});
}

TEST_CASE("a class that is ruled out costs nothing") {
  const Graph g;
  const Var logits = g.parameter("logits", {0, -infinity, 0});
  for (const Var<>& targets : {g.constant(2), g.constant({0, 0, 1})}) {
    const Var loss = nn::cross_entropy(logits, targets);
    g.backward(loss);
    check_values(loss.view(), {std::log(2)});
    check_values(logits.grad_view(), {0.5, 0, -0.5});
  }
}

TEST_CASE("an ignored row has no effect whatever it holds, and no rows leave a gradient of zeros") {
  const Graph g;
  const Var logits = g.parameter("logits", {{nan, infinity}, {0, 0}});
  const Var label = g.input("label", {2});
  const Var loss = nn::cross_entropy(logits, label, {.ignored_labels = {-100}});
  label.set({-100, 1});
  g.backward(loss);
  check_values(loss.view(), {std::log(2)});
  check_values(logits.grad_view(), {0, 0, 0.5, -0.5});
  label.set(-100);
  g.backward(loss);
  CHECK(std::isnan(loss.item()));
  check_values(logits.grad_view(), {0, 0, 0, 0});
}

TEST_CASE("powers, angles and lengths have finite derivatives at zero") {
  const Graph g;
  const Var a = g.parameter("a", {0, 0, 0});
  const Var b = g.parameter("b", {2, 1, 0});
  const auto check = [&](const Var<>& y, const std::vector<double>& by_a,
                         const std::vector<double>& by_b) {
    g.backward(nn::sum(y));
    check_values(a.grad_view(), by_a);
    check_values(b.grad_view(), by_b);
  };
  check_values(nn::power(a, b).view(), {0, 0, 1});
  check(nn::power(a, b), {0, 1, 0}, {0, 0, 0});
  check(nn::atan2(a, b), {0.5, 1, 0}, {0, 0, 0});
  check(nn::hypot(a, b), {0, 0, 0}, {1, 1, 0});
}

TEST_CASE("the derivative of fmod counts the multiples that were taken away") {
  const Graph g;
  const Var tenth = g.parameter("tenth", {0.1F});  // A little more, so only 9 fit into 1.
  g.backward(nn::sum(nn::fmod(1, tenth)));
  CHECK(tenth.grad_view()[0] == -9);
}

TEST_CASE("the first NaN wins in argmax and argmin") {
  const Var x = Graph().constant({{1, nan, 5, nan}, {nan, 9, -9, 0}});
  check_values(nn::argmax(x).view(), {1, 0});
  check_values(nn::argmin(x).view(), {1, 0});
}

TEST_CASE("a running sum in float goes on counting past 2^24") {
  const Var sums = nn::cumsum(Graph().constant({0x1p24F, 1.0F, 1.0F}));
  CHECK(sums.view()[2] == 0x1p24F + 2);
}

TEST_CASE("NaN passes through functions and reductions") {
  const Graph g;
  const Var x = g.constant({1, nan, -1});
  for (const Var<>& y : {nn::tanh(x), nn::relu(x), nn::clamp(x, 0, 1), nn::softmax(x)})
    CHECK(std::isnan(y.view()[1]));
  const Var zeros = g.constant({0, 0, 0});
  for (const Var<>& y : {nn::max(x), nn::min(x), nn::l1(x, zeros), nn::huber(x, zeros)})
    CHECK(std::isnan(y.item()));
}

TEST_CASE("equal maxima share the gradient") {
  const Graph g;
  const Var x = g.parameter("x", {3, 1, 3});
  g.backward(nn::max(x));
  check_values(x.grad_view(), {0.5, 0, 0.5});
}

TEST_CASE("the extremes of nothing are infinite, where that is allowed") {
  const Graph g;
  const Var x = g.input("x", {any});
  x.set({}, {0});
  CHECK(nn::Max({}, {.allow_empty = true})(x).item() == -infinity);
  CHECK(nn::Min({}, {.allow_empty = true})(x).item() == infinity);
}

TEST_CASE("an axis that is too long for exact indices is taken from near its ends") {
  const Graph g;
  std::vector<float> values((1 << 24) + 3);
  values.back() = 7;
  const Var x = g.constant({values, {values.size()}});
  CHECK(nn::Take()(x, g.constant(-1)).item() == 7);
  check_error([&] { nn::Take()(x, g.constant(1 << 24)).item(); }, {"within 16777216 of an end"});
}

TEST_CASE("an empty batch has a sum of zero, a mean of NaN and no gradient") {
  const Graph g;
  const Var x = g.input("x", {any, 2});
  const nn::Linear layer(2);
  const Var y = layer(x);
  x.set({{1, 2}});
  g.backward(nn::sum(y));
  x.set({}, {0, 2});
  CHECK(nn::sum(y).item() == 0);
  const Var mean = nn::mean(y);
  g.backward(mean);
  CHECK(std::isnan(mean.item()));
  check_values(layer.weight().grad_view(), {0, 0, 0, 0});
  check_values(layer.bias().grad_view(), {0, 0});
}

TEST_CASE("shapes are known as far as the inputs' are") {
  const Graph g;
  const Var x = g.input("x", {any, 3, 4});
  CHECK(nn::flatten(x).shape() == Shape{any, 12});
  CHECK(nn::reshape(x, {any, any, 2}).shape() == Shape{any, 6, 2});
  CHECK(nn::sum(x, 0).shape() == Shape{3, 4});
  CHECK(nn::mean(x, {0, -1}, {.keep_dims = true}).shape() == Shape{1, 3, 1});
  CHECK(nn::transpose(x, {1, 0, 2}).shape() == Shape{3, any, 4});
  CHECK(nn::slice(x, 2, -1).shape() == Shape{any, 3, 1});
  CHECK(nn::concatenate({x, g.input("y", {5, 3, 2})}).shape() == Shape{5, 3, 6});
  CHECK(nn::split(x, {1, any}, 1)[1].shape() == Shape{any, 2, 4});
  CHECK(nn::split(x, 2, 0)[1].shape() == Shape{any, 3, 4});
  check_error([&] { nn::split(x, any); }, {"Split", "at most 1048576 parts, got any"});
}

}  // namespace tickgraph::testing
