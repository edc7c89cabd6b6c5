#include "graph/fixture.hpp"
#include "tickgraph/kernels/machine.hpp"

using namespace tickgraph;
using namespace tickgraph::toys;

TEST_CASE_FIXTURE(WithInput, "setting an input makes only its branch stale") {
  const auto other = g.input("other", {1});
  other.set(5);
  const auto left = Scale()(x);
  const auto right = Scale()(other);
  g.update();
  x.set(3);
  CHECK(x.valid());
  CHECK_FALSE(left.valid());
  CHECK(right.valid());
  CHECK(runs(right) == 0);
  CHECK(runs(left) == 1);
  CHECK(left.item() == 3);
}

TEST_CASE_FIXTURE(WithInput, "each node of 200 stacked diamonds runs once") {
  auto y = x;
  for (int i = 0; i < 200; ++i) y = Plus()(Scale()(y), Scale()(y));
  CHECK(runs(y) == 600);
  x.set(1);
  CHECK(runs(y) == 600);
  CHECK(y.item() == std::ldexp(1.0, 200));
}

TEST_CASE_FIXTURE(WithInput, "a chain of a million nodes never overflows the stack") {
  auto y = Scale().named("first")(x);
  for (int i = 0; i < 1'000'000; ++i) y = Plus()(y);
  CHECK(y.item() == 2);
  x.set(3);
  g.backward(y);
  CHECK(g.parameter("first.gain").grad_view()[0] == 3);
  CHECK(g.clone().var(y).item() == 3);
  CHECK(printed().starts_with("Graph<double>: 1000002 nodes"));
}

TEST_CASE_FIXTURE(WithInput, "an input without a value is named, and works once it is set") {
  const auto missing = g.input("missing", {1});
  const auto y = Plus()(x, missing);
  check_error([&] { y.view(); }, {"input 'missing'", "no value"});
  check_error([&] { missing.view(); }, {"input 'missing'"});
  check_error([&] { g.update(); }, {"input 'missing'"});
  missing.set(1);
  CHECK(y.item() == 3);
  missing.unset();
  CHECK_FALSE(y.valid());
  check_error([&] { g.backward(y); }, {"input 'missing'"});
}

TEST_CASE_FIXTURE(WithInput,
                  "updating the whole graph passes over an unset input that nothing needs") {
  g.input("spare", {3});
  const auto y = Scale()(x);
  g.update();
  CHECK(y.valid());
}

TEST_CASE("a value of the wrong shape is refused, and the old one stays") {
  const Graph<double> g;
  const auto x = g.input("x", {any, 2});
  x.set({1, 2, 3, 4});
  CHECK(x.view().shape() == Shape{2, 2});
  CHECK(x.shape() == Shape{any, 2});
  check_error([&] { x.set({{1, 2, 3}}); }, {"input 'x'", "[any, 2]", "[1, 3]"});
  check_error([&] { x.set({1, 2, 3}); }, {"[any, 2]", "[3]"});
  check_error([&] { x.set({{1, 2}, {3}}); }, {"equally long"});
  check_error([&] { x.set(Numbers{1, 2}, {2, 2}); }, {"2 values", "[2, 2]"});
  check_error([&] { Plus()(x).set(1); }, {"only an input", "Plus"});
  check_error([&] { g.constant(1).set(2); }, {"constant"});
  check_error([&] { x.item(); }, {"one number", "[2, 2]"});
  CHECK(list(x.view()) == Numbers{1, 2, 3, 4});
}

TEST_CASE("nothing is allocated after the largest batch") {
  const Graph<double> g;
  const auto x = g.input("x", {any, 3});
  x.track_gradient();
  const Linear linear(1, {.activation = "tanh"});
  const auto y = Plus()(linear(x), Jitter()(linear(x)));
  const auto memory = g.delay({1}, 0, {.steps = 3});
  memory.feed(Scale()(memory));
  linear.weight().set({1, 0, 0});
  const Numbers data(std::size_t{512} * 3, 0.5);
  const auto step = [&](std::size_t batch) {
    x.set(std::span(data).first(batch * 3), {batch, 3});
    g.update(y, memory);
    g.backward(y, 1);
    g.tick();
    g.update();
  };
  step(512);
  for (const std::size_t batch : {37, 1, 0, 512}) {
    CHECK(allocations_in([&] { step(batch); }) == 0);
    CHECK(y.view().shape() == Shape{batch, 1});
    for (const double value : y.view()) REQUIRE(value == doctest::Approx(2 * std::tanh(0.5)));
  }
}

TEST_CASE_FIXTURE(WithInput, "a module that throws stays stale, and the graph stays usable") {
  bool broken = true;
  const auto before = Scale()(x);
  const auto y = Hook([&] {
                   if (broken) throw Error("out of order");
                 }).named("gate")(before);
  check_error([&] { y.view(); }, {"Hook 'gate': out of order"});
  CHECK(before.valid());
  CHECK_FALSE(y.valid());
  broken = false;
  CHECK(runs(y) == 1);
  CHECK_THROWS_AS(Hook([] { throw std::domain_error("mine"); })(x).view(), std::domain_error);
}

TEST_CASE_FIXTURE(WithInput, "a module cannot change the graph that runs it") {
  check_error([&] { Hook([&] { x.set(1); })(x).view(); }, {"Hook", "running"});
  check_error([&] { Hook([&] { g.tick(); })(x).view(); }, {"running"});
  check_error([&] { Hook([&] { Plus()(x); })(x).view(); }, {"running"});
  CHECK(Plus()(x, x).item() == 4);
}

TEST_CASE_FIXTURE(WithInput, "invalidate makes a node and its descendants run again") {
  const auto reader = Hook()(Scale()(x));
  const auto y = Scale()(reader);
  g.update();
  reader.invalidate();
  CHECK(runs(y) == 2);
}

TEST_CASE("sizes that turn out not to fit are refused when they are known") {
  const Graph<double> g;
  const auto a = g.input("a", {any});
  const auto b = g.input("b", {any});
  const auto y = Plus()(a, b);
  a.set({1, 2});
  b.set({1, 2, 3});
  check_error([&] { y.view(); }, {"Plus", "[3] is not [2]"});
  b.set({3, 4});
  CHECK(list(y.view()) == Numbers{4, 6});
}

TEST_CASE_FIXTURE(WithInput, "a change of mode makes stale only the nodes that ask for it") {
  const auto plain = Scale()(x);
  const auto noisy = Jitter()(plain);
  const auto pinned = Jitter()(plain).pin(Mode::inference);
  g.update();
  CHECK(noisy.item() == 2);
  g.set_training(true);
  CHECK(plain.valid());
  CHECK(pinned.valid());
  CHECK(noisy.item() < 2);
  noisy.pin(Mode::inference);
  CHECK(noisy.item() == 2);
}

TEST_CASE_FIXTURE(WithInput, "the first change after a backward draws new noise") {
  g.set_training(true);
  const Scale scale;
  const auto noisy = Jitter()(x);
  const auto y = scale(noisy);
  const double first = noisy.item();
  scale.gain.set(2);
  CHECK(noisy.item() == first);
  g.backward(y);
  CHECK(noisy.valid());
  CHECK(scale.gain.grad_view()[0] == first);
  scale.gain.set(3);
  CHECK(noisy.item() != first);
  CHECK(Jitter()(x).item() != first);
}

TEST_CASE_FIXTURE(WithInput, "moving a statistic makes stale only its readers in inference") {
  const Tally tally;
  const auto reading = tally(x);
  const auto learning = tally(x).pin(Mode::training);
  const auto y = Plus()(reading, learning);
  const auto other = g.clone({.share_parameters = true}).var(reading);
  CHECK(other.item() == 0);

  CHECK(y.item() == 4);
  CHECK(tally.total.view()[0] == 2);
  CHECK(reading.valid());
  CHECK(runs(y) == 0);
  CHECK_FALSE(other.valid());
  CHECK(other.item() == 2);
}

namespace {

struct ThreadCount : Module<ThreadCount, double> {
  static constexpr auto type = "ThreadCount";
  static void setup(Setup<double>& s) {
    s.local<std::size_t>() = threads();
    s.output({});
  }
  static void forward(Forward<double>& c) {
    c.output(0)[0] = static_cast<double>(c.local<std::size_t>());
  }
};

}  // namespace

TEST_CASE_FIXTURE(WithInput, "setup runs again when the thread count has changed") {
  const auto y = ThreadCount()(x);
  CHECK(y.item() == 1);
  set_threads(2);
  x.set(0);
  CHECK(y.item() == 2);
  set_threads(1);
}
