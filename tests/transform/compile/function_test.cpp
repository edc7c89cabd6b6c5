#include <array>
#include <thread>

#include "tickgraph/kernels/machine.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/conv.hpp"
#include "tickgraph/modules/dropout.hpp"
#include "tickgraph/transform/edit.hpp"
#include "transform/compile/support.hpp"

namespace tickgraph::testing {
namespace {

/// Gives its input, and throws while `fail` is set.
nn::Lambda<double> failing_while(const bool& fail) {
  return nn::Lambda<double>([&fail](Forward<double>& c) {
    if (fail) throw Error("it broke");
    std::ranges::copy(c.input(0), c.output(0).data());
  });
}

TEST_CASE("an intermediate input cuts off only what it alone needed") {
  const Graph<double> g;
  const auto x = g.input("x", {});
  const auto y = g.input("y", {});
  const auto a = x + y;
  const bool always = true;
  const auto r = failing_while(always)(a);
  CHECK(compile(g, {x, y, r}, {r + a})(1, 2, 4.5).view(0)[0] == 7.5);
  CHECK(compile(g, {x, y, a}, {a * (x / y)})(1, 2, 9).view(0)[0] == 4.5);
}

TEST_CASE("compiling and calling leave the graph untouched") {
  const Graph<double> g;
  const auto x = g.input("x", {2});
  const auto y = nn::relu(nn::Linear<double>(2)(x));
  x.set({1, 2});
  const Values before = values_of(y.view());
  compile(g, {x}, {y})({3, 4});
  CHECK(y.valid());
  CHECK(g.evaluations() == 2);
  CHECK(values_of(x.view()) == Values{1, 2});
  y.invalidate();
  CHECK(values_of(y.view()) == before);
}

TEST_CASE("a function outlives its graph, and results outlive their function") {
  const auto make = [] {
    const Graph<double> g;
    const auto x = g.input("x", {2});
    return compile(g, {x}, {x * g.parameter("w", {2, 3}) + 1});
  };
  const Results<double> results = make()({1, 1});
  CHECK(values_of(results.view(0)) == Values{3, 4});
}

TEST_CASE("compile refuses what is no function") {
  const Graph<double> g;
  const auto x = g.input("x", {});
  const auto y = g.input("y", {});
  check_error([&] { compile(g, {x}, {x + y}); }, {"compile", "input 'y'", "not among the inputs"});
  check_error([&] { compile(g, {x, x}, {x}); }, {"input 'x'", "twice"});
  check_error([&] { compile(g, {x}, {}); }, {"at least one output"});
  check_error([&] { compile(Graph<double>(), {x}, {x}); }, {"two graphs"});
  check_error([&] { compile(g, {x}, {Var<double>()}); }, {"empty"});
}

TEST_CASE("a failed call names its cause, leaves no results, and harms no later call") {
  const Graph<double> g;
  const auto x = g.input("x", {any, 2});
  bool fail = false;
  const auto f = compile(g, {x}, {failing_while(fail).named("fuse")(x)});
  const Results<double> results = f({1, 2});
  check_error([&] { f(); }, {"number of inputs", "must be 1, got 0"});
  check_error([&] { f({{1, 2, 3}}); }, {"input 'x'", "[any, 2]", "[1, 3]"});
  fail = true;
  check_error([&] { f({1, 2}); }, {"Lambda 'fuse': it broke"});
  check_error([&] { results.view(0); }, {"no results"});
  fail = false;
  CHECK(values_of(f({1, 2, 3, 4}).view(0)) == Values{1, 2, 3, 4});
  check_error([&] { results.view(1); }, {"less than 1, got 1"});
}

TEST_CASE("sizes that do not fit each other fail every time, and leave the function usable") {
  const Graph<double> g;
  const auto x = g.input("x", {any});
  const auto y = g.input("y", {any});
  const auto f = compile(g, {x, y}, {x + y});
  for (int i = 0; i < 2; ++i) check_error([&] { f({1, 2}, Values{1, 2, 3}); }, {"Add"});
  CHECK(values_of(f({1, 2}, Values{10, 20}).view(0)) == Values{11, 22});
}

TEST_CASE("a module cannot call the function that is running it") {
  const Graph<double> g;
  const auto x = g.input("x", {});
  const Compiled<double>* self = nullptr;
  const auto f = compile(g, {x}, {nn::Lambda<double>([&](auto& /*c*/) { (*self)(1); })(x)});
  self = &f;
  check_error([&] { f(1); }, {"Lambda", "running it"});
}

TEST_CASE("inputs may be views of the last results") {
  const Graph<double> g;
  const auto x = g.input("x", {any});
  const auto y = g.input("y", {any});
  const auto f = compile(g, {x, y}, {y, nn::concatenate({x, y})});
  auto results = f(1, 2);
  results = f(results.view(1), results.view(0));
  results = f(results.view(1), results.view(0));
  CHECK(values_of(results.view(0)) == Values{2});
  CHECK(values_of(results.view(1)) == Values{1, 2, 2, 2});
}

TEST_CASE("results are written into the caller's arrays, all or none") {
  const Graph<double> g;
  const auto x = g.input("x", {2});
  const auto f = compile(g, {x}, {x * 2, nn::sum(x)});
  Values doubled(2);
  std::array<double, 1> total{};
  CHECK(f({1, 2}).size() == 2);
  CHECK(allocations_in([&] { f({3, 4}).write_to(doubled, std::span(total)); }) == 0);
  CHECK(total[0] == 7);
  check_error([&] { f({5, 6}).write_to(doubled, doubled); }, {"output 1", "1 values, got 2"});
  check_error([&] { f({5, 6}).write_to(doubled); }, {"must be 2, got 1"});
  CHECK(doubled == Values{6, 8});
}

TEST_CASE("a function follows its parameters by every route") {
  const Graph<double> g;
  const auto x = g.input("x", {any, 2});
  const nn::Linear<double> layer(2);
  const auto w = g.parameter("w", {1, 2});
  const auto y = nn::BatchNorm<double>()(layer(x)) * nn::tanh(w);
  const auto f = compile(g, {x}, {y});
  REQUIRE(count_in(f, " + BatchNorm") == 1);
  const auto check = [&] { check_agreement(f, x, y, random_array({3, 2})); };
  check();
  randomize_weights(g, 1);
  check();

  const Parameter<double> other;
  other.set({5, -1});
  layer.tie_bias(other);
  g.parameter("w").tie(other);
  check();
  other.set({-3, 0.5});
  check();

  const auto flat = g.flatten();
  check();
  flat.assign(random_array({flat.size()}).values);
  check();
  {
    auto values = flat.edit();
    for (std::size_t i = 0; i < flat.size(); ++i) values[i] += 1;
    check_error([&] { f({1, 2}); }, {"edit()"});
  }
  check();
  flat.data()[0] = 9;
  flat.touch();
  check();

  g.set_training(true);
  g.update();  // This moves the running statistics.
  g.set_training(false);
  check();
  flat.touch();
  CHECK(allocations_in([&] { f({1, 2}); }) == 0);
}

TEST_CASE("a function runs with training off, but for pinned nodes") {
  const Graph<double> g;
  const auto x = g.input("x", {64});
  const auto plain = nn::Dropout<double>(0.5)(x);
  const auto pinned = nn::Dropout<double>(0.5)(x).pin(Mode::training);
  g.set_training(true);
  const auto f = compile(g, {x}, {plain, pinned});
  CHECK(values_of(f(1).view(0)) == Values(64, 1));
  const Values first = values_of(f(1).view(1));
  CHECK(first != Values(64, 1));
  CHECK(first != values_of(f(1).view(1)));
}

TEST_CASE("a function has delays of its own, which start as the graph's") {
  const Graph<double> g;
  const auto a = g.delay({1}, 0);
  const auto b = g.delay({1}, 1);
  a.feed(b);
  b.feed(a + b);
  g.tick();
  g.tick();
  const auto f = compile(g, {}, {b});
  const State<double> start = f.state();
  CHECK(start == g.state());
  for (int i = 0; i < 3; ++i) f.tick();
  const Results<double> results = f();
  CHECK(allocations_in([&] { f.tick(); }) == 0);
  CHECK(results.view(0)[0] == 8);
  CHECK(f().view(0)[0] == 13);
  CHECK(b.item() == 2);
  f.restore(start);
  CHECK(f().view(0)[0] == 2);
  f.reset();
  f.tick();
  f.tick();
  CHECK(f.state() == start);
}

TEST_CASE("a function's state has the graph's order, even after an edit") {
  const Graph<double> g;
  const auto stand_in = g.constant(0);
  const auto y = nn::abs(stand_in);
  const auto first = g.delay({}, 1);
  replace(stand_in, g.delay({}, 2));
  CHECK(compile(g, {}, {y, first}).state() == g.state());
}

TEST_CASE("a tick uses the last inputs, and computes again only after a change") {
  const Graph<double> g;
  const auto x = g.input("x", {any});
  const auto gain = g.parameter("gain", {1});
  const auto total = g.delay({any}, 0, {.name = "total"});
  int runs = 0;
  const nn::Lambda<double> counted([&](Forward<double>& c) {
    ++runs;
    for (std::size_t i = 0; i < c.input(0).size(); ++i) c.output(0)[i] = c.input(0)[i];
  });
  total.feed(counted(total + gain * x));
  const auto f = compile(g, {x}, {total});
  check_error([&] { f.tick(); }, {"call it first"});
  f(2);
  f.tick();
  CHECK(runs == 1);
  f.tick();
  CHECK(f(2).view(0)[0] == 4);
  gain.set(10);
  f.tick();
  CHECK(f({1, 2}).view(0)[0] == 24);

  const State<double> before = f.state();
  check_error([&] { f.tick(); }, {"delay 'total' holds shape [1], but is fed [2]"});
  CHECK(f.state() == before);
  f.reset(2);
  f.tick();
  CHECK(values_of(f({1, 2}).view(0)) == Values{10, 20});
}

TEST_CASE("an unfed delay can be read, but not ticked") {
  const Graph<double> g;
  const auto f = compile(g, {}, {g.delay({}, 3, {.name = "loose"})});
  CHECK(f().view(0)[0] == 3);
  check_error([&] { f.tick(); }, {"nothing feeds delay 'loose'"});
}

TEST_CASE("a function follows a change of the thread count") {
  const Graph<double> g;
  const auto x = g.input("x", {4, 16, 16, 16});
  const auto y = nn::Conv2d<double>(16, 3, {.activation = "relu"})(x);
  const auto f = compile(g, {x}, {y});
  const Array input = random_array(x.shape());
  check_agreement(f, x, y, input);
  const std::size_t alone = f.memory_bytes();
  set_threads(2);
  check_agreement(f, x, y, input);
  set_threads(1);
  CHECK(f.memory_bytes() > alone);  // Each thread has scratch of its own.
}

TEST_CASE("eight threads each compile and run one graph") {
  const Graph<double> g;
  const auto x = g.input("x", {1, 3});
  const auto y = nn::tanh(nn::BatchNorm<double>()(nn::Linear<double>(4)(x)));
  randomize_weights(g, 1);
  std::array<Values, 8> results;
  {
    std::vector<std::jthread> threads;
    for (std::size_t i = 0; i < results.size(); ++i) {
      threads.emplace_back([&, i] { results[i] = values_of(compile(g, {x}, {y})(i).view(0)); });
    }
  }
  const auto f = compile(g, {x}, {y});
  for (std::size_t i = 0; i < results.size(); ++i) CHECK(results[i] == values_of(f(i).view(0)));
}

}  // namespace
}  // namespace tickgraph::testing
