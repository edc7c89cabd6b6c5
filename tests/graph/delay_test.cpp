#include "graph/fixture.hpp"

using namespace tickgraph;
using namespace tickgraph::toys;

TEST_CASE_FIXTURE(WithInput, "a counter reads the same until it is ticked") {
  const auto count = g.delay({});
  const auto next = Plus()(count, 1);
  count.feed(next);
  for (int tick = 0; tick < 3; ++tick) {
    g.update();
    g.update();
    CHECK(count.item() == tick);
    CHECK(next.item() == tick + 1);
    g.tick();
    CHECK(count.valid());
    CHECK_FALSE(next.valid());
  }
}

TEST_CASE_FIXTURE(WithInput, "tick swaps two delays that feed each other") {
  const auto a = g.delay({1}, 1);
  const auto b = g.delay({1}, 2);
  b.feed(a);
  a.feed(b);
  for (int tick = 1; tick < 4; ++tick) {
    g.tick();
    CHECK(a.item() == 1 + tick % 2);
    CHECK(b.item() == 2 - tick % 2);
  }
}

TEST_CASE_FIXTURE(WithInput, "invalidation does not cross a delay") {
  const auto delay = g.delay({1});
  delay.feed(x);
  const auto y = Scale()(delay);
  g.update();
  x.set(5);
  CHECK(y.valid());
  g.tick();
  CHECK(y.item() == 5);
}

TEST_CASE_FIXTURE(WithInput, "a delay of three steps gives a value back three ticks later") {
  const auto late = g.delay({1}, -1, {.steps = 3});
  late.feed(x);
  const auto run = [&](int from, int to) {
    Numbers seen;
    for (int t = from; t < to; ++t) {
      x.set(t);
      seen.push_back(late.item());
      g.tick();
    }
    return seen;
  };
  CHECK(run(0, 6) == Numbers{-1, -1, -1, 0, 1, 2});
  const State<double> saved = g.state();
  CHECK(saved.delays[0].values == Numbers{3, 4, 5});
  CHECK(g.clone().state() == saved);
  run(100, 105);
  g.restore(saved);
  CHECK(run(6, 10) == Numbers{3, 4, 5, 6});
  g.reset();
  CHECK(run(0, 4) == Numbers{-1, -1, -1, 0});
}

TEST_CASE_FIXTURE(WithInput, "a tick that fails advances no delay") {
  const auto first = g.delay({1});
  first.feed(x);
  const auto second = g.delay({any}, 0, {.name = "second"});
  const auto batch = g.input("batch", {any});
  const State<double> before = g.state();
  check_error([&] { g.tick(); }, {"nothing feeds delay 'second'"});
  second.feed(batch);
  check_error([&] { g.tick(); }, {"input 'batch'"});
  batch.set({1, 2});
  check_error([&] { g.tick(); }, {"delay 'second'", "[1]", "[2]", "reset(batch)"});
  CHECK(g.state() == before);
  g.reset(2);
  g.tick();
  CHECK(list(second.view()) == Numbers{1, 2});
}

TEST_CASE_FIXTURE(WithInput, "a delay's batch changes by reset, set and restore") {
  const auto h = g.delay({any, 2}, {1, 2});
  const auto y = Plus()(h, h);
  const State<double> single = g.state();
  CHECK(list(y.view()) == Numbers{2, 4});
  g.reset(2);
  CHECK(list(y.view()) == Numbers{2, 4, 2, 4});
  h.set(3);
  CHECK(list(y.view()) == Numbers{6, 6, 6, 6});
  h.set({1, 2, 3, 4, 5, 6});
  CHECK(y.view().shape() == Shape{3, 2});
  g.reset();
  CHECK(list(h.view()) == Numbers{1, 2, 1, 2, 1, 2});
  g.restore(single);
  CHECK(list(y.view()) == Numbers{2, 4});
}

TEST_CASE_FIXTURE(WithInput, "misuse of a delay is refused") {
  const auto h = g.delay({2}, 7, {.name = "h"});
  check_error([&] { g.delay({2, any}); }, {"first size", "[2, any]"});
  check_error([&] { g.delay({2}, {1, 2, 3}); }, {"initial", "[2]", "[3]"});
  check_error([&] { g.delay({2}, 0, {.steps = 0}); }, {"at least 1 step"});
  check_error([&] { h.feed(x); }, {"delay 'h'", "[2]", "[1]"});
  check_error([&] { x.feed(x); }, {"only a delay", "input 'x'"});
  check_error([&] { g.restore({}); }, {"1 delays", "has 0"});
  check_error([&] { g.restore({{{{3}, {1, 2, 3}}}}); }, {"delay 'h'", "[3]"});
  check_error([&] { g.restore({{{{2}, {1}}}}); }, {"1 values"});
  CHECK(list(h.view()) == Numbers{7, 7});
}
