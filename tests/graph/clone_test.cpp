#include <optional>
#include <thread>

#include "graph/fixture.hpp"

using namespace tickgraph;
using namespace tickgraph::toys;

TEST_CASE("a clone of a flattened, tied graph outlives its source and keeps the tie") {
  std::optional<Graph<double>> copy;
  {
    const WithInput source;
    const Scale a = Scale().named("a");
    const Scale b = Scale().named("b");
    b.gain.tie(a.gain);
    b(a(source.x)).named("y");
    const Flat<double> flat = source.g.flatten();
    a.gain.set(3);
    a.gain.freeze();
    const std::string before = source.printed();
    copy = source.g.clone();
    CHECK(source.printed() == before);
    a.gain.set(100);
  }
  CHECK(copy->var("y").item() == 18);
  CHECK(copy->parameter("b.gain").frozen());
  copy->parameter("b.gain").set(2);
  CHECK(copy->var("y").item() == 8);
  CHECK(copy->flatten().size() == 1);
}

TEST_CASE_FIXTURE(WithInput, "a clone has the source's state, mode and noise, and its own future") {
  g.set_training(true);
  const auto h = g.delay({1}, 1);
  h.feed(Plus()(Jitter()(h), x));
  g.tick();
  const Graph<double> copy = g.clone();
  g.tick();
  CHECK(copy.var(h).item() != h.item());
  copy.tick();
  CHECK(copy.var(h).item() == h.item());
  check_error([&] { copy.var(Plus()(x)); }, {"not made from"});
  check_error([&] { copy.var(WithInput().x); }, {"not made from"});
}

TEST_CASE_FIXTURE(WithInput, "eight threads clone, run and destroy graphs that share parameters") {
  const auto h = g.delay({1});
  const auto y = Linear(1, {.activation = "tanh"})(Linear(8)(Plus()(x, h)));
  h.feed(y);
  const auto run = [&](int input) {
    const Graph<double> own = g.clone({.share_parameters = true});
    own.var(x).set(input);
    for (int tick = 0; tick < 20; ++tick) own.tick();
    return own.var(y).item();
  };
  Numbers results(8);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (int i = 0; i < 8; ++i) {
      threads.emplace_back([&, i] {
        for (int round = 0; round < 50; ++round) results[i] = run(i);
      });
    }
  }
  for (int i = 0; i < 8; ++i) CHECK(results[i] == run(i));
}

TEST_CASE("each child has a seed of its own, the same in every run") {
  const auto weights_of = [](const Graph<double>& g) {
    Linear(2)(g.input("x", {2}));
    return list(g.parameter("0.weight").view());
  };
  const Graph<double> g;
  const Numbers first = weights_of(g.child());
  CHECK(first != weights_of(g.child()));
  CHECK(first != weights_of(g));
  CHECK(first == weights_of(Graph<double>().child()));
}
