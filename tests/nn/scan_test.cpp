#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <set>

#include "nn/time.hpp"
#include "tickgraph/graph/check_gradient.hpp"

namespace tickgraph::testing {
namespace {

/// Passes its input on, and counts its calls. It has no backward.
struct Probe : Module<Probe, double> {
  static constexpr auto type = "Probe";
  explicit Probe(bool says_row_wise = false) : says_row_wise(says_row_wise) {}

  bool says_row_wise;
  std::shared_ptr<int> calls = std::make_shared<int>(0);

  bool row_wise(std::size_t /*rank*/) const { return says_row_wise; }
  void setup(Setup<double>& s) const { s.output(s.input(0)); }
  void forward(Forward<double>& c) const {
    ++*calls;
    std::ranges::copy(c.input(0), c.output(0).begin());
  }
};

/// In training it multiplies by one random number, and counts its calls in a statistic.
struct Jitter : Module<Jitter, double> {
  static constexpr auto type = "Jitter";
  static constexpr bool draws_noise = true;
  Statistic<double> count;

  void statistics(auto&& visit) { visit("count", count); }
  void setup(Setup<double>& s) const {
    s.statistic(count, {1}, "zeros");
    s.output(s.input(0));
    s.save(1);
  }
  void forward(Forward<double>& c) const {
    *c.saved() = c.training() ? c.random().uniform(2, 3) : 1;
    if (const auto moved = c.update(count)) ++moved[0];
    c.output(0)[0] = *c.saved() * c.input(0)[0];
  }
  void backward(Backward<double>& c) const {
    if (const auto dx = c.input_grad(0)) dx[0] += *c.saved() * c.output_grad(0)[0];
  }
};

struct Fixture {
  Graph<double> g;
  Graph<double> body = g.child();
  Var<double> u = body.input("u", {any, 1});
  Var<double> xs = g.input("xs", {any, any, 1});

  void set(const Numbers& values, std::size_t batch = 1) const {
    xs.set(values, {batch, values.size() / batch, 1});
  }
};

}  // namespace

TEST_CASE_FIXTURE(Fixture, "the gradient of w cubed is 12, and 4 when truncated to one step") {
  const auto w = body.parameter("w", {2});
  const auto h = body.delay({any, 1}, 1);
  const auto next = w * h;
  h.feed(next);
  set({0, 0, 0});
  for (const auto& [truncate, gradient] : {std::pair{0, 12}, {1, 4}, {2, 8}, {3, 12}, {9, 12}}) {
    const auto last = nn::slice(nn::Scan(u, next, {.truncate = truncate})(xs), 1, 2);
    g.backward(last);
    CHECK(last.item() == 8);
    CHECK(w.grad_view()[0] == gradient);
  }
}

TEST_CASE_TEMPLATE("50 ticks give what one Scan of 50 gives", T, float, double) {
  const Graph<T> g;
  const Graph<T> body = g.child();
  const auto u = body.input("u", {any, 3});
  const auto h = nn::RNN<T>(7)(nn::GRU<T>(11, {.reset_after = false})(nn::LSTM<T>(19)(u)));
  const auto out = nn::Linear<T>(2)(nn::GRU<T>(9)(h));
  const auto xs = g.input("xs", {any, any, 3});
  const auto ys = nn::Scan(u, out)(xs);
  CHECK(ys.shape() == Shape{any, any, 2});
  assign(xs, random_array({4, 50, 3}));

  body.reset(4);
  for (int t = 0; t < 50; ++t) {
    u.set(nn::reshape(nn::slice(xs, 1, t, t + 1), {4, 3}).view());
    const auto expected = nn::reshape(nn::slice(ys, 1, t, t + 1), {4, 2});
    check_close("output", copy_of(out.view()), copy_of(expected.view()), tolerance<T>);
    body.tick();
  }
}

TEST_CASE_FIXTURE(Fixture, "no tick touches a Scan's state") {
  const auto ys = nn::Scan(u, running_sum(u))(xs);
  u.set(100);
  body.tick();
  set({1, 2, 3});
  CHECK(numbers(ys.view()) == Numbers{1, 3, 6});
  g.tick();
  CHECK(ys.valid());
  set({1, 2, 3, 4});
  CHECK(numbers(ys.view()) == Numbers{1, 3, 6, 10});
}

TEST_CASE_FIXTURE(Fixture, "a sequence is never read beyond its length") {
  const auto w = body.parameter("w", {1});
  const auto out = running_sum(nn::log(u) * w);
  const auto lengths = g.input("lengths", {any});
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const double e = std::exp(1);
  set({e, e * e, nan, e, nan, nan}, 2);
  lengths.set({2, 1});
  const auto ys = nn::Scan(u, out, {.reverse = true, .lengths = true})(xs, lengths);
  g.backward(nn::sum(ys));
  check_close("output", copy_of(ys.view()), {{2, 3, 1}, {3, 2, 0, 1, 0, 0}}, 1e-14);
  CHECK(w.grad_view()[0] == doctest::Approx(6));

  for (const double length : {-1.0, 4.0, 1.5, nan}) {
    lengths.set({2, length});
    check_error([&] { ys.view(); }, {"Scan", "whole number from 0 to 3", "at position 1"});
  }
}

TEST_CASE_FIXTURE(Fixture, "outer delays carry the state from one chunk to the next") {
  const auto carried = g.delay({any, 1});
  const nn::Scan scan(u, running_sum(u), {.initial_state = true, .final_state = true});
  const auto results = scan({xs, carried});
  carried.feed(results[1]);
  set({1, 2});
  g.tick();
  set({});
  g.tick();
  set({3, 4});
  CHECK(numbers(results[0].view()) == Numbers{6, 10});
}

TEST_CASE_FIXTURE(Fixture, "only row-wise steps outside a loop take all time steps at once") {
  const Probe before(true);
  const Probe inside(true);
  const Probe after(true);
  const Probe silent;
  const Probe constant;
  const auto h = body.delay({any, 1});
  const auto next = inside(h + before(silent(u)));
  h.feed(next);
  const auto ys = nn::Scan(u, after(next) * constant(body.constant({2})))(xs);
  set({1, 2, 3, 4, 5, 6}, 2);
  CHECK(numbers(ys.view()) == Numbers{2, 6, 12, 8, 18, 30});
  CHECK(*before.calls == 1);
  CHECK(*after.calls == 1);
  CHECK(*constant.calls == 1);
  CHECK(*inside.calls == 3);
  CHECK(*silent.calls == 3);
}

TEST_CASE_FIXTURE(Fixture, "a step that mixes the rows of a batch sees one time step") {
  const auto centered = u - nn::mean(u, {0}, {.keep_dims = true});
  const auto ys = nn::Scan(u, centered + body.constant({{10}, {20}}))(xs);
  set({1, 2, 3, 5, 4, 3}, 2);
  CHECK(numbers(ys.view()) == Numbers{8, 9, 10, 22, 21, 20});
}

TEST_CASE_FIXTURE(Fixture, "a Scan's body follows its mode, draws for each step and can be held") {
  const Jitter jitter;
  const auto ys = nn::Scan(u, jitter(u))(xs);
  const auto pinned = nn::Scan(u, jitter(u).pin(Mode::inference))(xs);
  set({1, 1, 1});
  CHECK(numbers(ys.view()) == Numbers{1, 1, 1});

  g.set_training(true);
  CHECK(numbers(pinned.view()) == Numbers{1, 1, 1});
  xs.track_gradient();
  std::set<double> draws;
  for (int step = 0; step < 2; ++step) {
    set({1, 1, 1});
    g.backward(ys, 1);
    CHECK(numbers(xs.grad_view()) == numbers(ys.view()));
    draws.insert(ys.view().begin(), ys.view().end());
  }
  CHECK(draws.size() == 6);
  CHECK(jitter.count.view()[0] == 6);
  CHECK(check_gradient(g, ys).ok);
  CHECK(jitter.count.view()[0] == 6);
}

TEST_CASE_FIXTURE(Fixture, "a Scan follows its weights through flatten, and a clone has its own") {
  const nn::Linear<double> twice(1, {.name = "twice", .bias = false});
  const auto hidden = twice(twice(u));
  const auto out = hidden * body.parameter("w", {5});
  const auto ys = nn::Scan(u, out, {.name = "scan"})(xs);
  CHECK(weight_names(g) == Names{"scan.twice.weight", "scan.w"});
  twice.weight().set(2);
  set({1, 2});
  const Graph<double> copy = g.clone();
  g.update();
  const auto flat = g.flatten();
  g.backward(ys, 1);
  CHECK(Numbers(flat.gradients().begin(), flat.gradients().end()) == Numbers{60, 12});

  flat.assign(Numbers{1, 1});
  copy.parameter("scan.twice.weight").set(3);
  CHECK(numbers(ys.view()) == Numbers{1, 2});
  CHECK(numbers(copy.var(ys).view()) == Numbers{45, 90});
}

TEST_CASE("a Scan runs inside a Scan") {
  const Graph<double> words;
  const auto word = words.input("word", {any, 2});
  const Graph<double> lines;
  const auto line = lines.input("line", {any, any, 2});
  const auto read = nn::Scan(word, nn::LSTM<double>(3)(word), {.final_state = true})({line});
  const Graph<double> g;
  const auto text = g.input("text", {any, any, any, 2});
  const auto ys = nn::Scan(line, nn::GRU<double>(2)(read[1]))(text);
  assign(text, random_array({2, 3, 4, 2}));
  text.track_gradient();
  CHECK(ys.view().shape() == Shape{2, 3, 2});
  CHECK(check_gradient(g, ys).ok);
}

TEST_CASE_FIXTURE(Fixture, "a step without a backward matters only on a gradient's way") {
  const nn::RNN<double> layer(2);
  const auto ys = nn::Scan(u, layer(Probe()(u)), {.name = "scan"})(xs);
  set({1, 2});
  CHECK(check_gradient(g, ys).ok);
  xs.track_gradient();
  check_error([&] { g.backward(ys, 1); }, {"Scan 'scan': Probe has no backward"});
}

TEST_CASE_FIXTURE(Fixture, "a misused Scan gives an error with its name") {
  const auto sum = running_sum(u);
  const auto refuses = [&](const Var<double>& out, nn::ScanOptions options,
                           const std::vector<Shape>& shapes, std::string_view message) {
    options.name = "scan";
    std::vector<Var<double>> inputs;
    for (const Shape& shape : shapes) inputs.push_back(g.input("", shape));
    check_error([&] { nn::Scan(u, out, options)(inputs); }, {"Scan 'scan'", message});
  };
  refuses(sum, {}, {{4, 1}},
          "must have shape [any, any, 1], which is [batch, time, ...], got [4, 1]");
  refuses(sum, {}, {{4, 5, 2}}, "got [4, 5, 2]");
  refuses(sum, {.lengths = true}, {{4, 5, 1}}, "number of inputs must be 2");
  refuses(sum, {.lengths = true}, {{4, 5, 1}, {3}}, "lengths must have shape [4], got [3]");
  refuses(sum, {.initial_state = true}, {{4, 5, 1}, {3, 1}},
          "delay 'total' must have shape [4, 1] or [1, 1], got [3, 1]");
  refuses(sum, {.truncate = -1}, {{4, 5, 1}}, "truncate must be a number of steps");
  refuses(nn::sum(u), {}, {{4, 5, 1}}, "output 0 must be the batch, of size 4, got shape []");
  refuses(u + body.input("v", {1}), {}, {{4, 5, 1}}, "input 'v' is needed");
  const auto single = body.delay({1, 1}, 0, {.name = "single"});
  refuses(u + single, {}, {{4, 5, 1}}, "nothing feeds the delay 'single'");
  single.feed(u);
  refuses(u + single, {}, {{4, 5, 1}}, "delay 'single' holds shape [1, 1], but is fed [4, 1]");
  check_error([&] { nn::Scan(u, sum, {.final_state = true})(xs); }, {"it has 2 outputs"});

  const auto v = body.input("second", {any});
  const nn::Scan pair({u, v}, {u, v});
  check_error(
      [&] {
        pair({g.input("", {4, 5, 1}), g.input("", {4, 6})});
      },
      {"sequence 1 must have shape [4, 5]", "got [4, 6]"});
}

TEST_CASE("a body that reads the outer graph's parameter is told how to share it") {
  const Graph<double> g;
  const auto gain = g.parameter("gain", {2.0});
  const auto body = g.child();
  const auto u = body.input("u", {any, 1});
  constexpr auto advice = R"(body.parameter(g.parameter("gain")))";
  check_error([&] { u* gain; }, {"parameter 'gain' belongs to another", advice});
  check_error([&] { gain* u; }, {"parameter 'gain' belongs to another", advice});
  const auto y = nn::Scan(
      u, u * body.parameter(g.parameter("gain")))(g.constant({std::vector<double>{3}, {1, 1, 1}}));
  CHECK(y.item() == 6);
}

}  // namespace tickgraph::testing
