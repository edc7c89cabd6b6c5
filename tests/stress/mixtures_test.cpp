// Where features meet.

#include <vector>

#include "support/errors.hpp"
#include "tickgraph/graph/check_gradient.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/dropout.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/scan.hpp"
#include "tickgraph/optim/objective.hpp"
#include "tickgraph/transform/edit.hpp"

namespace tickgraph::testing {
namespace {

std::vector<float> values_of(const Var<>& var) { return {var.view().begin(), var.view().end()}; }

/// y = gain x, with a backward that assigns one of its two gradients.
struct Careless : Module<Careless, double> {
  static constexpr auto type = "Careless";
  enum class Fault { none, input, gain } fault = Fault::none;
  Parameter<double> gain;

  void parameters(auto&& visit) { visit("gain", gain); }
  void settings(auto&& visit) { visit("fault", fault); }
  void setup(Setup<double>& s) const {
    s.parameter(gain, {1}, "ones");
    s.output({1});
  }
  void forward(Forward<double>& c) const { c.output(0)[0] = c.value(gain)[0] * c.input(0)[0]; }
  void backward(Backward<double>& c) const {
    double& dx = c.input_grad(0)[0];
    double& dgain = c.grad(gain)[0];
    dx = (fault == Fault::input ? 0 : dx) + c.output_grad(0)[0] * c.value(gain)[0];
    dgain = (fault == Fault::gain ? 0 : dgain) + c.output_grad(0)[0] * c.input(0)[0];
  }
};

}  // namespace

TEST_CASE("the gradient check catches a backward that assigns where it must add") {
  for (const int fault : {0, 1, 2}) {
    const Graph<double> g;
    const auto x = g.input("x", {1});
    x.set(3);
    x.track_gradient();
    const auto y = g.apply(AnyModule<double>(Careless()).with({{"fault", fault}}), {x})[0];
    const GradientCheck check = check_gradient(g, y);
    CHECK(check.ok == (fault == 0));
    CHECK(check.overwrites == (fault != 0));
    CHECK((fault == 0 || check.where == (fault == 1 ? "x[0]" : "0.gain[0]")));
    CHECK(x.grad_view()[0] == 1);
  }
}

TEST_CASE("an objective refuses a graph that has been edited") {
  const Graph g;
  const auto x = g.input("x", {2});
  const auto head = nn::Linear(1)(x);
  x.set(1);
  const Objective f(g, nn::sum(head));
  std::vector<double> point = f.point();
  f(point.data());
  swap_module(head, nn::Linear(1));
  std::vector<double> gradient(f.size());
  check_error([&] { f(point.data(), gradient.data()); }, {"edited", "make a new one"});
  check_error([&] { f.restore_best(); }, {"edited"});
}

TEST_CASE("delays keep their order in a clone and a Scan when an edit needs the later first") {
  const Graph body;
  const auto u = body.input("u", {1, 1});
  const auto placeholder = body.constant(0);
  const auto early = u + placeholder;
  const auto a = body.delay({1, 1}, 1, {.name = "a"});
  const auto b = body.delay({1, 1}, 2, {.name = "b"});
  a.feed(a);
  b.feed(b);
  const auto out = early + a;
  replace(placeholder, b);
  CHECK(body.clone().state() == body.state());

  const Graph g;
  const auto xs = g.input("xs", {1, 1, 1});
  xs.set(0);
  const auto results = nn::Scan(u, out, {.final_state = true})(std::vector{xs});
  CHECK(results[1].item() == 1);
  CHECK(results[2].item() == 2);
}

TEST_CASE("a weight that is tied to a bare one keeps its name and its initializer") {
  const Graph g;
  const nn::Linear layer(1, {.name = "layer", .weight_initializer = "ones"});
  layer(g.input("x", {1}));
  const Parameter bare;
  bare.set({{5}});
  layer.weight().tie(bare);
  CHECK(layer.weight().name() == "layer.weight");
  CHECK(layer.weight().view()[0] == 5);
  layer.weight().initialize();
  CHECK(layer.weight().view()[0] == 1);
}

TEST_CASE("a Scan in training follows statistics that a node inside reads for inference") {
  const Graph g;
  const nn::BatchNorm norm({.name = "norm", .momentum = 0});
  const auto body = g.child();
  const auto u = body.input("u", {any, 1});
  const auto xs = g.input("xs", {1, 1, 1});
  const auto scanned = nn::Scan(u, norm(u).pin(Mode::inference))(xs);
  const auto x = g.input("x", {2, 1});
  const auto trained = norm(x);
  g.set_training(true);
  xs.set(5);
  x.set({1, 3});
  CHECK(scanned.item() == doctest::Approx(5).epsilon(1e-3));
  g.update(trained);
  CHECK(scanned.item() == doctest::Approx(5 - 2).epsilon(1e-3));
}

TEST_CASE("noise that is added after an edit is new, and the same in a clone") {
  const Graph g;
  const auto x = g.input("x", {64});
  const auto pruned = nn::Dropout()(x);
  nn::Dropout()(x).named("kept");
  replace(pruned, x);
  x.set(1);
  g.set_training(true);
  const Graph copy = g.clone();
  const std::vector<float> added = values_of(nn::Dropout()(copy.var(x)));
  CHECK(added != values_of(copy.var("kept")));
  CHECK(added == values_of(nn::Dropout()(x)));
}

TEST_CASE("a tie that needs transposing says so") {
  const Graph g;
  nn::Linear encoder(6, {.name = "encoder"});
  nn::Linear decoder(2);
  const auto code = encoder(g.input("x", {any, 2}));
  decoder.tie_weight(encoder.weight());
  check_error([&] { decoder(code); }, {"'encoder.weight'", "transposed"});
}

}  // namespace tickgraph::testing
