#include <cmath>
#include <limits>

#include "nn/time.hpp"
#include "tickgraph/nn/sequential.hpp"

namespace tickgraph::testing {

TEST_CASE("an Elman layer reads the same until it is ticked") {
  const Graph<double> g;
  const auto x = g.input("x", {1});
  const nn::RNN<double> layer(1);
  const auto h = layer(x);
  layer.weight().set(0.5);
  layer.bias().set(0.1);
  layer.recurrent_weight().set(-2);
  x.set(1);
  CHECK(h.item() == doctest::Approx(std::tanh(0.6)));
  x.set(1);
  CHECK(h.item() == doctest::Approx(std::tanh(0.6)));
  g.tick();
  CHECK(h.item() == doctest::Approx(std::tanh(0.6 - 2 * std::tanh(0.6))));
}

TEST_CASE("recurrent layers name their parameters and their state") {
  const Graph g;
  const auto x = g.input("x", {any, 3});
  nn::GRU(2, {.name = "gru"})(nn::LSTM(5, {.name = "lstm"})(x));
  nn::GRU(2, {.bias = false})(x);
  CHECK(weight_names(g) == Names{"lstm.weight", "lstm.bias", "lstm.recurrent_weight", "gru.weight",
                                 "gru.bias", "gru.recurrent_weight", "gru.recurrent_bias",
                                 "0.weight", "0.recurrent_weight"});
  CHECK(g.parameter("lstm.weight").shape() == Shape{3, 20});
  CHECK(g.parameter("gru.recurrent_weight").shape() == Shape{2, 6});
  CHECK(g.var("lstm.c").shape() == Shape{any, 5});
  CHECK(g.var("gru.h").shape() == Shape{any, 2});
}

TEST_CASE("a layer applied twice shares its parameters and not its state") {
  const Graph g;
  const auto a = g.input("a", {2});
  const auto b = g.input("b", {2});
  const nn::LSTM layer(3);
  const auto from_a = layer(a);
  const auto from_b = layer(b);
  CHECK(g.weights().size() == 3);
  CHECK(g.state().delays.size() == 4);
  a.set(1);
  b.set(0);
  const Numbers first = numbers(from_a.view());
  g.tick();
  b.set(1);
  CHECK(numbers(from_b.view()) == first);
  CHECK(numbers(from_a.view()) != first);
}

TEST_CASE("a recurrent layer that does not fit adds nothing") {
  const Graph g;
  const nn::LSTM layer(4, {.name = "memory"});
  check_error(
      [&] {
        layer(g.input("xs", {any, 7, 3}));
      },
      {"LSTM 'memory'", "one time step", "[any, 7, 3]", "Scan"});
  layer.recurrent_weight().set({{1, 2}});
  check_error([&] { layer(g.input("x", {any, 3})); }, {"'memory'", "[1, 2]", "[4, 16]"});
  CHECK(g.weights().empty());
  CHECK(g.state().delays.empty());
  CHECK(!layer.weight().ready());
  check_error([] { nn::GRU(0); }, {"GRU: units must be at least 1, got 0"});
}

TEST_CASE("a stream of another batch size asks for a reset") {
  const Graph g;
  const auto x = g.input("x", {any, 1});
  const auto h = nn::GRU(2)(x);
  x.set({1, 2, 3});
  check_error([&] { h.view(); }, {"[3, 2]", "[1, 2]", "reset(batch)"});
  g.reset(3);
  CHECK(h.view().shape() == Shape{3, 2});
}

TEST_CASE("a stream repeats bit for bit from a saved state, and allocates nothing") {
  const Graph g;
  const auto x = g.input("x", {any, 1});
  const auto y = nn::Sequential(nn::LSTM(9), nn::GRU(5), nn::RNN(4), nn::Linear(1))(x);
  Numbers outputs(100);
  const auto stream = [&] {
    for (std::size_t t = 0; t < outputs.size(); ++t) {
      x.set(std::sin(t));
      outputs[t] = y.item();
      g.tick();
    }
  };
  stream();
  const State saved = g.state();
  CHECK(allocations_in(stream) == 0);
  const Numbers first = outputs;
  g.restore(saved);
  stream();
  CHECK(outputs == first);
}

TEST_CASE_TEMPLATE("a decaying state reaches zero and is never denormal", T, float, double) {
  const Graph<T> g;
  const auto h = g.delay({1}, 1000 * std::numeric_limits<T>::min());
  h.feed(h * 0.9);  // Rounding alone would hold it at a few of the smallest steps for ever.
  for (int tick = 0; tick < 100; ++tick) {
    g.tick();
    REQUIRE(std::fpclassify(h.item()) != FP_SUBNORMAL);
  }
  CHECK(h.item() == 0);
}

TEST_CASE("a subgraph shares its parameters under a path") {
  const Graph g;
  const Graph body = g.child();
  const auto u = body.input("u", {any, 2});
  const auto hidden = nn::Linear(3)(u);
  const auto out = (hidden * body.parameter("gain", {2})).named("out");
  const nn::Subgraph encoder(u, out, {.name = "encoder"});
  const auto x = g.input("x", {any, 2});
  const auto y = encoder(x);
  CHECK(weight_names(g) == Names{"encoder.0.weight", "encoder.0.bias", "encoder.gain"});
  CHECK(g.var("encoder.out") == y);

  x.set({1, 2});
  body.parameter("0.weight").set(1);
  CHECK(numbers(y.view()) == Numbers{6, 6, 6});
  body.parameter("gain").set(3);
  CHECK(numbers(y.view()) == Numbers{9, 9, 9});
}

TEST_CASE("each application of a subgraph has its own delays") {
  const Graph g;
  const Graph body = g.child();
  const auto u = body.input("u", {1});
  const auto out = running_sum(u * body.parameter("gain", {1}));
  for (const std::string name : {"", "sum"}) {
    const nn::Subgraph sum(u, out, {.name = name});
    const std::size_t weights = g.weights().size();
    const auto ones = sum(g.constant({1}));
    const auto tens = sum(g.constant({10}));
    CHECK(g.weights().size() == weights + 1);
    g.tick();
    g.tick();
    CHECK(ones.item() == 3);
    CHECK(tens.item() == 30);
  }
  CHECK(g.var("sum.total").item() == 2);
  CHECK(body.var("total").item() == 0);
}

TEST_CASE("one tick advances a delay in subgraphs nested 100 deep once") {
  Var<> x = Graph().input("x", {1});
  Var<> y = running_sum(x);
  for (int depth = 0; depth < 100; ++depth) {
    const nn::Subgraph inner(x, y);
    x = Graph().input("x", {1});
    y = inner(x);
  }
  x.set(5);
  CHECK(y.item() == 5);
  x.graph().tick();
  CHECK(y.item() == 10);
  CHECK(x.graph().evaluations() == 2);
}

TEST_CASE("a subgraph takes and gives lists, and computes only what is asked for") {
  const Graph<double> body;
  const auto a = body.input("a", {1});
  const auto b = body.input("b", {1});
  const nn::Subgraph both({a, b}, {a + b, a * b, b});
  const Graph<double> g;
  const auto results = both({g.constant({2}), g.constant({5})});
  CHECK(results[1].item() == 10);
  CHECK(g.evaluations() == 1);
  CHECK(results[0].item() == 7);
  CHECK(results[2].item() == 5);
  CHECK(nn::Subgraph({a, b}, a - b)(results[0], results[2]).item() == 2);
}

TEST_CASE("a misused subgraph gives an error with its name") {
  const Graph body;
  const auto a = body.input("a", {2});
  const auto b = body.input("b", {2});
  const Graph g;
  const auto x = g.input("x", {2});
  const nn::Subgraph part({a, b}, {a + b, a}, {.name = "part"});
  check_error([&] { nn::Subgraph(a, a + b, {.name = "part"}); }, {"Subgraph 'part'", "input 'b'"});
  check_error([&] { nn::Subgraph(a, x); }, {"Subgraph", "two graphs"});
  check_error([&] { part({x}); }, {"Subgraph 'part'", "inputs must be 2, got 1"});
  check_error([&] { part(std::vector<Var<>>()); }, {"inputs must be 2, got 0"});
  check_error([&] { part({x, g.input("wide", {3})}); }, {"input 'b'", "[2], got [3]"});
  check_error([&] { part(x, x); }, {"Subgraph 'part'", "2 outputs"});
}

}  // namespace tickgraph::testing
