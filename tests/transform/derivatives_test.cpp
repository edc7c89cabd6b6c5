#include "tickgraph/transform/derivatives.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <sstream>
#include <vector>

#include "support/errors.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/dropout.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/scan.hpp"
#include "tickgraph/transform/compile.hpp"
#include "tickgraph/transform/edit.hpp"

namespace tickgraph::testing {
namespace {

using Real = Var<double>;
using Numbers = std::vector<double>;

Numbers numbers_in(View<const double> view) { return {view.begin(), view.end()}; }

void check_numbers(const Real& var, const Numbers& expected) {
  const Numbers actual = numbers_in(var.view());
  REQUIRE(actual.size() == expected.size());
  for (std::size_t i = 0; i < actual.size(); ++i)
    CHECK(actual[i] == doctest::Approx(expected[i]).epsilon(1e-11));
}

Real filled_input(const Graph<double>& g, const std::string& name, const Shape& declared,
                  const Shape& shape) {
  Numbers values(shape.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = std::sin(1.7 * static_cast<double>(i + name.size()));
  Real input = g.input(name, declared);
  input.set(values, shape);
  return input;
}

/// Checks `grad`, and `jvp` along x itself, against `backward`.
void check_with_backward(const Real& s, const Real& x) {
  const Real slope = grad(s, x);
  const Real along = jvp(s, x, x);
  x.track_gradient();
  s.graph().backward(s);
  check_numbers(slope, numbers_in(x.grad_view()));
  check_numbers(along, {nn::sum(slope * x).item()});
}

std::string printed(const Graph<double>& g) { return (std::ostringstream() << g).str(); }

/// y = gain x^3, with no rule.
template <class Derived>
struct CubeBase : Module<Derived, double> {
  static constexpr auto type = "Cube";

  void parameters(auto&& visit) { visit("gain", gain); }
  void setup(Setup<double>& s) const {
    s.parameter(gain, {}, "ones");
    s.output(s.input(0));
  }
  void forward(Forward<double>& c) const {
    for (std::size_t i = 0; i < c.input(0).size(); ++i)
      c.output(0)[i] = c.value(gain)[0] * std::pow(c.input(0)[i], 3);
  }
  void backward(Backward<double>& c) const {
    for (std::size_t i = 0; i < c.input(0).size(); ++i) {
      const double x = c.input(0)[i];
      const double dy = c.output_grad(0)[i];
      if (c.input_grad(0)) c.input_grad(0)[i] += dy * 3 * c.value(gain)[0] * x * x;
      if (c.grad(gain)) c.grad(gain)[0] += dy * x * x * x;
    }
  }

  Parameter<double> gain;
};

struct PlainCube : CubeBase<PlainCube> {};

struct RuledCube : CubeBase<RuledCube> {
  void tangents(Tangents<double>& t) const {
    const Real x = t.input(0);
    t.give(0, 3 * t.value(gain) * x * x * t.of(0) + t.of(gain) * x * x * x);
  }
};

struct RestatedCube : CubeBase<RestatedCube> {
  void tangents(Tangents<double>& t) const {
    t.same_as({t.value(gain) * nn::power(t.input(0), 3)});
  }
};

struct NonlinearRule : CubeBase<NonlinearRule> {
  void tangents(Tangents<double>& t) const { t.give(0, t.of(0) * nn::stop_gradient(t.of(0))); }
};

/// Multiplies by the product of two draws.
struct Jitter : Module<Jitter, double> {
  static constexpr auto type = "Jitter";
  static constexpr bool draws_noise = true;

  void setup(Setup<double>& s) const { s.output(s.input(0)); }
  void forward(Forward<double>& c) const {
    const double first = c.random().normal();
    c.output(0)[0] = first * c.random().normal() * c.input(0)[0];
  }
  void tangents(Tangents<double>& t) const { t.give(0, t.again(*this, {t.of(0)})[0]); }
};

}  // namespace

TEST_CASE("derivatives of formulas are those worked out by hand") {
  const Graph<double> g;
  SUBCASE("sin(x) exp(y) is harmonic") {
    const Real p = filled_input(g, "p", {any, 2}, {5, 2});
    const Real u = nn::sin(nn::slice(p, 1, 0, 1)) * nn::exp(nn::slice(p, 1, 1));
    const Real flat = laplacian(u, p);
    CHECK(flat.shape() == Shape{any, 1});
    check_numbers(flat, Numbers(5));
  }
  SUBCASE("to the sixth order") {
    const Real x = g.input("x", {});
    x.set(0.7);
    const Real third = grad(grad(grad(nn::sin(x), x), x), x);
    check_numbers(third, {-std::cos(0.7)});
    check_numbers(grad(grad(grad(third, x), x), x), {-std::sin(0.7)});
  }
  SUBCASE("Rosenbrock's Hessian") {
    const Real p = g.input("p", {2});
    p.set({-1.2, 1});
    const auto parts = nn::split(p, 2);
    const Real valley = parts[1] - parts[0] * parts[0];
    const Real whole = hessian(100 * valley * valley + (1 - parts[0]) * (1 - parts[0]), p);
    CHECK(whole.shape() == Shape{2, 2});
    check_numbers(whole, {1330, 480, 480, 200});
  }
  SUBCASE("a power of zero") {
    const Real x = g.constant(0);
    const Real b = g.constant(2);
    const auto slopes = grad(nn::power(x, b), {x, b});
    check_numbers(slopes[0], {0});
    check_numbers(slopes[1], {0});
    check_numbers(hessian(nn::power(x, 2), x), {2});
  }
  SUBCASE("what a closed gate hides") {
    const Real x = g.constant({-1, 4});
    check_numbers(grad(nn::sum(nn::sqrt(nn::relu(x))), x), {0, 0.25});
    check_numbers(grad(nn::sum(nn::sqrt(nn::maximum(x, 0))), x), {0, 0.25});
  }
}

TEST_CASE("at a kink a derivative agrees with backward") {
  for (const char* name : {"relu", "leaky_relu", "elu(0.5)", "abs", "clamp(0, 1)", "trunc"}) {
    CAPTURE(name);
    const Real x = Graph<double>().constant({-1, 0, 1});
    check_with_backward(nn::sum(nn::activate(x, name)), x);
  }
  const Real x = Graph<double>().constant({2, 0, 2});
  check_with_backward(nn::max(x) + nn::sum(nn::minimum(x, 2)) + nn::l1(x, x * 0), x);
}

TEST_CASE("derivatives have the documented shapes, and zeros where nothing depends") {
  const Graph<double> g;
  const Real x = filled_input(g, "x", {any, 3}, {4, 3});
  const Real other = filled_input(g, "other", {any, 2}, {4, 2});
  const Real y = nn::Linear<double>(2)(x);
  CHECK(jacobian(y, x).view().shape() == Shape{4, 2, 4, 3});
  CHECK(jacobian(y, x, {.batched = true}).shape() == Shape{any, 2, 3});
  CHECK(hessian(nn::sum(y, 1), x, {.batched = true}).shape() == Shape{any, 3, 3});
  check_numbers(grad(nn::sum(y), other), Numbers(8));
  check_numbers(jvp(y, other, other), Numbers(8));
  check_numbers(jacobian(y, other, {.batched = true}), Numbers(16));
  check_numbers(hessian(nn::sum(y), x), Numbers(144));
  check_numbers(laplacian(y, x), Numbers(8));
  check_numbers(grad(nn::sum(nn::stop_gradient(x)), x), Numbers(12));
  CHECK(jvp(x, x, x) != x);

  const Real held = g.delay({1, 3}, 2);
  held.feed(nn::slice(x, 0, 0, 1));
  check_numbers(grad(nn::sum(held), x), Numbers(12));
  check_numbers(grad(nn::sum(held * held), held), {4, 4, 4});
}

TEST_CASE("a derivative by an inner Var counts what passes through it") {
  const Graph<double> g;
  const Real x = g.constant(3);
  const Real h = x * x;
  const auto slopes = grad(h * h + x, {x, h});
  check_numbers(slopes[0], {109});
  check_numbers(slopes[1], {18});
}

TEST_CASE("a derivative by a parameter counts every use of it") {
  const Graph<double> g;
  const nn::Linear<double> first(2, {.name = "first", .activation = "tanh"});
  const nn::Linear<double> tied(2, {.name = "tied", .transposed = true});
  tied.tie_weight(first.weight());
  const Real u = g.child().input("u", {any, 2});
  const Real sequence = nn::Scan(u, first(nn::GRU<double>(2, {.name = "gru"})(u)),
                                 {.name = "scan"})(filled_input(g, "xs", {any, any, 2}, {2, 3, 2}));
  const Real w = g.parameter(first.weight());
  const Real s = nn::sum(nn::sin(tied(first(sequence)))) + nn::sum(w * g.parameter(first.weight()));
  const std::size_t count = g.weights().size();
  check_with_backward(s, w);
  CHECK(g.weights().size() == count);
  const Real next = nn::Linear<double>(1)(sequence);
  CHECK(g.weights().back().name == "0.bias");
}

TEST_CASE("a derivative is lazy") {
  const Graph<double> g;
  const Real x = filled_input(g, "x", {any, 2}, {3, 2});
  const nn::Linear<double> layer(1, {.activation = "tanh"});
  const Real y = layer(x);
  const Real own = nn::sin(x);
  const Real slope = jacobian(y, x, {.batched = true});
  const Real own_slope = grad(nn::sum(own), x);
  CHECK(g.evaluations() == 0);
  g.update();

  layer.weight().set({{2}, {3}});
  CHECK(!slope.valid());
  CHECK(own_slope.valid());
  x.set({{0, 0}});
  check_numbers(slope, {2, 3});
  const std::uint64_t before = g.evaluations();
  slope.view();
  CHECK(g.evaluations() == before);
}

TEST_CASE("a derivative through a Scan follows its options") {
  for (unsigned options = 0; options < 32; ++options) {
    CAPTURE(options);
    const auto has = [&](unsigned bit) { return (options >> bit & 1) != 0; };
    const Graph<double> g;
    const Graph<double> body = g.child();
    const Real u = body.input("u", {any, 2});
    const Real gain = body.input("gain", {2});
    const Real late = body.delay({any, 2}, 0.5, {.steps = 2});
    const Real h = nn::LSTM<double>(2)(u * gain + late);
    late.feed(nn::Dropout<double>(0.3)(nn::tanh(h)));
    g.set_training(true);

    std::vector inputs{filled_input(g, "xs", {any, any, 2}, {3, 5, 2}),
                       filled_input(g, "gain", {2}, {2})};
    std::vector variables = inputs;
    if (has(2)) inputs.push_back(g.constant({5, 2, 0}));
    if (has(3)) {
      variables.push_back(filled_input(g, "late", {2, 1, 2}, {2, 1, 2}));
      variables.push_back(filled_input(g, "h", {any, 2}, {3, 2}));
      inputs.insert(inputs.end(), {variables[2], variables[3], variables[3]});
    }
    Real s = g.constant(0);
    for (const Real& output : nn::Scan({u, gain}, h,
                                       {.reverse = has(0),
                                       .truncate = has(1) ? 2 : 0,
                                       .lengths = has(2),
                                       .initial_state = has(3),
                                       .final_state = has(4),
                                       .fixed_inputs = 1})(inputs)) {
      s = s + nn::sum(nn::sin(output));
    }
    for (const Real& x : variables) check_with_backward(s, x);
    check_with_backward(nn::sum(nn::sin(grad(s, inputs[0]))), inputs[1]);
  }
}

TEST_CASE("a derivative keeps its node's draw and mode, and moves no statistic") {
  const Graph<double> g;
  g.set_training(true);
  const Real x = filled_input(g, "x", {any, 4}, {6, 4});
  SUBCASE("dropout") {
    const Real y = nn::Dropout<double>(0.5)(x);
    const Real slope = grad(nn::sum(y), x);
    const auto check = [&](const Graph<double>& graph) {
      const auto in = [&](const Real& var) { return graph == g ? var : graph.var(var); };
      check_numbers(in(slope)*in(x), numbers_in(in(y).view()));
    };
    for (int round = 0; round < 3; ++round) {
      y.invalidate();
      check(g);
    }
    check(g.clone());
    y.pin(Mode::inference);
    check_numbers(slope, Numbers(24, 1));
    y.pin(Mode::training);
    const auto f = compile(g, {x}, {y, slope * x});
    for (int round = 0; round < 2; ++round) {
      const auto results = f(x.view());
      CHECK(numbers_in(results.view(0)) == numbers_in(results.view(1)));
    }
  }
  SUBCASE("a module that draws twice") {
    const Real one = g.constant(1);
    const Real y = Jitter()(one);
    const Real slope = jvp(y, one, one);
    for (int round = 0; round < 3; ++round) {
      y.invalidate();
      check_numbers(slope, {y.item()});
    }
  }
  SUBCASE("batch norm") {
    const nn::BatchNorm<double> norm({.momentum = 0.5});
    const Real y = norm(x);
    const Real s = nn::sum(nn::sin(y + x));
    const Real slope = grad(s, x);
    x.track_gradient();
    for (const bool training : {true, false, true, false}) {
      g.set_training(training);
      g.backward(s);
      const Numbers moments = numbers_in(norm.running_mean().view());
      check_numbers(slope, numbers_in(x.grad_view()));
      CHECK(numbers_in(norm.running_mean().view()) == moments);
    }
  }
}

TEST_CASE("a derivative by rows refuses what mixes them") {
  const Graph<double> g;
  const Real x = filled_input(g, "x", {any, 3}, {3, 3});
  const auto by_rows = [&](const Real& y) { return jacobian(y, x, {.batched = true}); };
  check_error([&] { by_rows(x - nn::mean(x, 0)); }, {"jacobian", "Mean mixes the rows"});
  check_error([&] { by_rows(nn::matmul(x, x)); }, {"MatMul mixes"});
  check_error([&] { by_rows(x * nn::sum(x, 1)); }, {"Mul mixes"});
  check_error([&] { laplacian(nn::transpose(x), x); }, {"laplacian", "Transpose mixes"});
  check_error([&] { by_rows(nn::sum(x)); }, {"same first axis", "[]"});

  const Real y = nn::BatchNorm<double>({.name = "norm"})(x);
  const Real slope = by_rows(y);
  const double scale = 1 / std::sqrt(1 + 1e-4);
  CHECK(slope.view()[0] == doctest::Approx(scale));
  g.set_training(true);
  check_error([&] { slope.view(); }, {"BatchNorm 'norm' mixes"});
  check_error([&] { by_rows(y); }, {"BatchNorm 'norm' mixes"});
  y.pin(Mode::inference);
  CHECK(slope.view()[1] == 0);
}

TEST_CASE("a derivative by rows refuses a derivative that mixes them") {
  const Graph<double> g;
  const Real x = filled_input(g, "x", {any, 1, 2}, {3, 1, 2});
  const Real other = filled_input(g, "other", {any, 1, 2}, {3, 1, 2});
  const auto by_rows = [&](const Real& y) { return jacobian(y, x, {.batched = true}); };
  check_error([&] { by_rows(grad(nn::sum(nn::cumsum(other, 0) * x), other)); }, {"CumSum mixes"});
  const Real u = g.child().input("u", {any, 2});
  const Real y = nn::Scan(u, nn::sin(u - nn::mean(u, 0)))(x);
  check_error([&] { by_rows(jvp(y, x, other)); }, {"Mean mixes"});
  check_error([&] { by_rows(grad(nn::sum(y), x)); }, {"jacobian: Scan: Mean mixes"});
}

TEST_CASE("a gradient through a batch norm has derivatives by rows, until that trains") {
  const Graph<double> g;
  const Real x = filled_input(g, "x", {any, 2}, {3, 2});
  const Real weights = filled_input(g, "weights", {any, 2}, {3, 2});
  const nn::BatchNorm<double> norm({.name = "norm", .activation = "tanh"});
  const Real u = nn::sum(norm(x) * weights, 1);
  const Real slope = grad(nn::sum(u), x);
  check_numbers(jacobian(slope, x, {.batched = true}),
                numbers_in(hessian(u, x, {.batched = true}).view()));
  check_numbers(laplacian(slope, x), numbers_in(grad(nn::sum(laplacian(u, x)), x).view()));

  // Only the derivative's own nodes lie between these two.
  const Real by_weights = jacobian(slope, weights, {.batched = true});
  check_numbers(nn::sum(by_weights, 2) * weights, numbers_in(slope.view()));
  g.set_training(true);
  check_error([&] { by_weights.view(); }, {"BatchNorm 'norm' mixes"});
  check_error([&] { jacobian(slope, weights, {.batched = true}); }, {"BatchNorm 'norm' mixes"});
}

TEST_CASE("the logits of an ignored label reach no derivative") {
  const Graph<double> g;
  const Real x = g.constant({{1, 2}, {std::nan(""), -HUGE_VAL}});
  const Real loss = nn::cross_entropy(x, Numbers{0, -100}, {.ignored_labels = {-100}});
  const double p = 1 / (1 + std::exp(-1.0));
  check_numbers(grad(loss, x), {-p, p, 0, 0});
  check_numbers(nn::sum(nn::abs(hessian(loss, x))), {4 * p * (1 - p)});
}

TEST_CASE_TEMPLATE("a user's module has every derivative by its rule", M, RuledCube, RestatedCube) {
  const Graph<double> g;
  const Real x = g.input("x", {any, 2});
  x.set({{1, 2}});
  const M cube;
  const Real s = nn::sum(cube(x));
  cube.gain.set(2);
  check_numbers(grad(s, x), {6, 24});
  check_numbers(hessian(s, x), {12, 0, 0, 24});
  check_numbers(laplacian(cube(x), x), {12, 24});
  check_numbers(jacobian(grad(s, x), g.parameter(cube.gain)), {3, 12});
  g.backward(nn::sum(grad(s, x)));
  CHECK(cube.gain.grad_view()[0] == 15);
}

TEST_CASE("a user's module with only a backward has a grad, and no more") {
  const Graph<double> g;
  const Real x = g.input("x", {1, 1, 2});
  x.set(Numbers{1, 2}, {1, 1, 2});
  const PlainCube cube = PlainCube().named("cube");
  Real y;
  SUBCASE("alone") { y = cube(x); }
  SUBCASE("in a Scan") {
    const Real u = g.child().input("u", {any, 2});
    y = nn::Scan(u, cube(u))(x);
  }
  const Real s = nn::sum(2 * y);
  const auto slopes = grad(s, {x, g.parameter(cube.gain)});
  g.backward(s);
  check_numbers(slopes[0], {6, 24});
  check_numbers(slopes[1], {18});
  CHECK(cube.gain.grad_view()[0] == 18);

  const Real total = nn::sum(slopes[0]);
  const std::string before = printed(g);
  check_error([&] { jvp(y, x, x); }, {"jvp", "Cube 'cube'", "`tangents`"});
  check_error([&] { jacobian(s, x); }, {"Cube 'cube'", "`tangents`"});
  check_error([&] { hessian(s, x); }, {"Cube 'cube'", "`tangents`"});
  check_error([&] { grad(total, x); }, {"Cube 'cube'", "`tangents`"});
  CHECK(printed(g) == before);
  check_error([&] { g.backward(total); }, {"Cube 'cube'", "`tangents`"});
}

TEST_CASE("a misused derivative names its cause, and adds nothing") {
  const Graph<double> g;
  const Real x = filled_input(g, "x", {any, 2}, {3, 2});
  const Real v = filled_input(g, "v", {any, 2}, {1, 2});
  const Real y = nn::tanh(x).named("y");
  const Real odd = nn::sum(NonlinearRule()(x));
  const Real custom =
      nn::sum(nn::activate(x, {[](double z) { return z * z; }, [](double z) { return 2 * z; }}));
  const Real column = nn::sum(x, 1);
  const std::string before = printed(g);
  check_error([&] { grad(y, x); }, {"grad", "'y' must be one number", "[any, 2]"});
  check_error([&] { hessian(y, x, {.batched = true}); }, {"one number a row"});
  check_error([&] { jvp(y, x, column); }, {"direction of", "[any, 2]", "[any]"});
  check_error([&] { jvp(y, {x}, {x, x}); }, {"each of 1", "got 2"});
  check_error([&] { grad(odd, Graph<double>().constant(1)); }, {"grad", "graph"});
  check_error([&] { grad(Real(), x); }, {"empty"});
  check_error([&] { grad(odd, x); }, {"linear in the tangents"});
  check_error([&] { hessian(custom, x); }, {"hessian", "Activate", "derivative"});
  CHECK(printed(g) == before);
  check_error([&] { jvp(y, x, v).view(); }, {"needs shape [3, 2]", "[1, 2]"});
}

TEST_CASE("an edit that would leave a derivative untrue is refused") {
  Graph<double> g;
  const Real raw = filled_input(g, "raw", {2}, {2});
  const Real x = nn::sin(raw).named("x");
  const Real inner = nn::cos(g.constant({1, 2})).named("inner");
  const Real side = nn::exp(inner).named("side");
  const Real s = nn::sum(nn::tanh(x).named("h") * side).named("s");
  nn::exp(grad(s, x).named("slope")).named("after");
  SUBCASE("in the graph") {}
  SUBCASE("in a clone") { g = g.clone(); }
  const auto var = [&](const char* name) { return g.var(name); };

  const auto refused = [](auto edit) { check_error(edit, {"derivative untrue"}); };
  refused([&] { swap_module(var("h"), nn::Sigmoid<double>()); });
  refused([&] { replace(var("h"), var("x")); });
  refused([&] { replace(var("x"), var("raw")); });
  refused([&] { replace(var("inner"), var("x")); });
  refused([&] { replace(var("side"), g.constant({{1, 2}, {3, 4}})); });
  refused([&] { swap_module(var("slope"), nn::Add<double>()); });

  swap_module(var("x"), nn::Cos<double>());
  swap_module(var("after"), nn::Sin<double>());
  replace(var("inner"), g.constant({3, 4}));
  var("x").track_gradient();
  g.backward(var("s"));
  check_numbers(var("slope"), numbers_in(var("x").grad_view()));

  replace(var("slope"), var("raw"));
  swap_module(var("h"), nn::Sigmoid<double>());
}

TEST_CASE("an edit that would open a new path to a derivative's variable is refused") {
  const Graph<double> g;
  const Real x = filled_input(g, "x", {2, 2}, {2, 2});
  const nn::Linear<double> layer(2);
  const Real gate = nn::stop_gradient(x);
  const Real side = g.constant({{1, 2}, {3, 4}});
  const Real s = nn::sum(nn::sin(gate + side) * layer(x));
  const auto refused = [](auto edit) { check_error(edit, {"derivative untrue"}); };
  SUBCASE("by an input") {
    grad(s, x);
    refused([&] { swap_module(gate, nn::Sin<double>()); });
  }
  SUBCASE("by a parameter") {
    grad(s, g.parameter(layer.weight()));
    refused([&] { replace(side, g.parameter(layer.weight())); });
    refused([&] { replace(side, nn::exp(layer(x))); });
    swap_module(gate, nn::Sin<double>());
  }
}

TEST_CASE("a derivative of a chain that takes a million nodes does not recurse") {
  const Graph<double> g;
  const Real x = g.input("x", {any});
  Real y = x;
  for (int i = 0; i < 200'000; ++i) y = nn::abs(y);
  x.set({-2});
  check_numbers(grad(nn::sum(y), x), {-1});
}

}  // namespace tickgraph::testing
