// Scans without sequences, the way back to a Scan's body, and tools that look inside one.

#include <algorithm>

#include "kernels/support.hpp"
#include "nn/time.hpp"
#include "tickgraph/graph/check_gradient.hpp"
#include "tickgraph/transform/compile.hpp"
#include "tickgraph/transform/nan_trap.hpp"
#include "tickgraph/transform/profiler.hpp"

namespace tickgraph::testing {

TEST_CASE("a body without inputs runs for a number of steps, and trains") {
  const Graph<double> g;
  const Graph<double> body = g.child();
  const auto state = body.delay({any, 1}, 1);
  const auto next = state * body.parameter("rate", {2});
  state.feed(next);

  const auto powers = g.apply(nn::Scan({}, next, {.name = "scan", .steps = 3}), {})[0];
  CHECK(powers.shape() == Shape{1, 3, 1});
  CHECK(numbers(powers.view()) == Numbers{2, 4, 8});
  g.backward(powers, 1);
  CHECK(g.parameter("scan.rate").grad_view()[0] == 1 + 2 * 2 + 3 * 4);

  const auto start = g.input("start", {any, 1});
  const auto paths =
      nn::Scan({}, {next}, {.name = "scan", .initial_state = true, .steps = 2})(start);
  start.set({1, -3});
  CHECK(numbers(paths.view()) == Numbers{2, 4, -6, -12});
  check_error([&] { g.apply(nn::Scan({}, next, {.name = "scan"}), {}); },
              {"Scan 'scan'", "`steps` must say"});
}

TEST_CASE("a fixed input is the same at every step, and gets the gradient of all") {
  const Graph<double> g;
  const Graph<double> body = g.child();
  const auto u = body.input("u", {any, 1});
  const auto gain = body.input("gain", {any, 1});
  const auto xs = g.input("xs", {any, any, 1});
  const auto gains = g.input("gains", {any, 1});
  xs.set(Numbers{1, 2, 3, 4}, {2, 2, 1});
  gains.set({3, 10});
  gains.track_gradient();
  xs.track_gradient();

  const auto ys =
      nn::Scan({u, gain}, running_sum(u * gain * (gain + 1)), {.fixed_inputs = 1})(xs, gains);
  CHECK(numbers(ys.view()) == Numbers{12, 36, 330, 770});
  CHECK(numbers(compile(g, {xs, gains}, {ys})(xs.view(), gains.view()).view(0)) ==
        numbers(ys.view()));
  g.backward(ys, 1);
  CHECK(numbers(gains.grad_view()) == Numbers{4 * 7, 10 * 21});

  const auto total = body.delay({any, 1});
  total.feed(total + nn::sin(gain));
  const auto alone = nn::Scan(gain, {total, gain}, {.fixed_inputs = 1, .steps = 3})({gains});
  CHECK(numbers(alone[1].view()) == Numbers{3, 3, 3, 10, 10, 10});
  CHECK(check_gradient(g, alone[0] * alone[1]).ok);

  check_error(
      [&] {
        nn::Scan({u, gain}, u, {.fixed_inputs = 1})(xs, xs);
      },
      {"input 1 is the same at every step", "[any, 1]"});
  check_error([&] { nn::Scan(u, u, {.fixed_inputs = 2})(xs); },
              {"at most the body's 1 inputs, got 2"});
}

TEST_CASE("a Scan gives its body back, which ticks to the same numbers and shares the weights") {
  const Graph<double> g;
  const auto u = g.child().input("u", {any, 1});
  const nn::Scan scan(u, nn::GRU<double>(2, {.name = "gru"})(u), {.name = "scan"});
  const auto xs = g.input("xs", {1, 3, 1});
  const auto ys = scan(xs);
  const nn::ScanBody body = scan.body();
  g.parameter("scan.gru.bias").set(0.3);
  xs.set({1, 2, 3});
  for (std::size_t t = 0; t < 3; ++t) {
    body.inputs[0].set(xs.view()[t]);
    CHECK(body.outputs[0].view()[1] == doctest::Approx(ys.view()[2 * t + 1]).epsilon(1e-12));
    body.tick();
  }
  CHECK(body.var("u") == body.inputs[0]);
}

TEST_CASE("an LSTM that trains on packed weights gives what its rows give one at a time") {
  constexpr std::size_t rows = 7;
  constexpr std::size_t row = 6;
  const Graph<double> g;
  const auto u = g.child().input("u", {any, 2});
  const auto xs = g.input("xs", {any, 3, 2});
  const auto loss = nn::sum(nn::sin(nn::Scan(u, nn::LSTM<double>(32)(u))(xs)));
  const Flat<double> flat = g.flatten();
  const Numbers data = random_array({rows, 3, 2}).values;
  const auto add = [&](Numbers& totals, std::size_t first, std::size_t count) {
    xs.set(Numbers(data.data() + first * row, data.data() + (first + count) * row), {count, 3, 2});
    flat.zero_gradients();
    g.backward(loss);
    totals.resize(flat.size() + 1);
    for (std::size_t i = 0; i < flat.size(); ++i) totals[i] += flat.gradients()[i];
    totals.back() += loss.view()[0];
  };
  const auto compare = [&] {
    Numbers together;
    add(together, 0, rows);
    Numbers alone;
    for (std::size_t i = 0; i < rows; ++i) add(alone, i, 1);
    double difference = 0;
    for (std::size_t i = 0; i < alone.size(); ++i) difference += std::abs(together[i] - alone[i]);
    CHECK(difference < 1e-9);
    add(together, 0, rows);
  };

  // Each comparison finds a copy that was packed for other weights or another instruction set.
  unsigned seed = 1;
  for_each_instruction_set([&] {
    compare();
    flat.assign(random_array({flat.size()}, ++seed).values);
    compare();
  });
}

TEST_CASE("the profiler has a row for each module inside a Scan, at any depth") {
  const Graph<double> g;
  const auto word = g.child().input("word", {any, 1});
  const auto line = g.child().input("line", {any, any, 1});
  const auto read =
      nn::Scan(word, nn::RNN<double>(2, {.name = "rnn"})(word), {.name = "words"})(line);
  const auto text = g.input("text", {1, 2, 3, 1});
  const auto ys = nn::Scan(line, read, {.name = "lines"})(text);
  text.set(1);
  const Profiler profiler(g);
  g.backward(ys, 1);
  const std::vector<NodeProfile>& rows = profiler.nodes();
  REQUIRE(rows.size() == 4);
  CHECK(rows[0].name == "Scan 'lines' / Scan 'words' / Linear 'rnn'");
  CHECK(rows[0].forward.calls == 2);
  CHECK(rows[1].backward.calls == 6);
  CHECK(rows[1].depth == 2);
  CHECK(rows[3].name == "Scan 'lines'");
  CHECK(rows[3].forward.operations == rows[0].forward.operations + rows[1].forward.operations);
  CHECK(profiler.table().find("100.0%") != std::string::npos);
}

TEST_CASE("the trap names the node inside a Scan that yields a NaN") {
  const Graph<double> g;
  const auto u = g.child().input("u", {any, 1});
  const auto xs = g.input("xs", {1, 3, 1});
  const auto root = nn::sqrt(running_sum(u).named("sum")).named("root");
  const auto ys = nn::Scan(u, root * 0, {.name = "scan"})(xs);
  xs.track_gradient();
  {
    const NanTrap trap(g);
    xs.set({1, -2, 1});
    check_error([&] { ys.view(); }, {"Scan 'scan': Sqrt: forward gave NaN in Var 'root'; none of"});
    xs.set({1, NAN, 1});
    check_error([&] { ys.view(); }, {"Scan 'scan': Add", "it came with Var 'u'"});
    xs.set({1, -1, 1});
    check_error([&] { g.backward(ys, 1); },
                {"Scan 'scan': Sqrt: backward gave NaN in the gradient of Var 'sum'"});
  }
  xs.set({1, -2, 1});
  CHECK(std::isnan(ys.view()[1]));
}

}  // namespace tickgraph::testing
