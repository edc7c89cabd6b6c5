// What a module is told in setup, what it may keep, and how seldom setup has to run.

#include <memory>

#include "graph/access.hpp"
#include "tickgraph/kernels/machine.hpp"
#include "tickgraph/modules/conv.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/scan.hpp"
#include "transform/compile/program.hpp"
#include "transform/compile/support.hpp"

namespace tickgraph::testing {
namespace {

/// y = x / w, from a kept reciprocal. It saves much memory if a backward can follow.
struct Divider : Module<Divider, double> {
  static constexpr auto type = "Divider";
  Parameter<double> w;
  std::shared_ptr<int> derivations = std::make_shared<int>(0);
  std::shared_ptr<bool> fails = std::make_shared<bool>(false);

  void parameters(auto&& visit) { visit("w", w); }
  void setup(Setup<double>& s) const {
    s.parameter(w, {1}, "ones");
    s.output(s.input(0));
    s.derive(1);
    if (s.backward_follows()) s.save(1000);
  }
  void forward(Forward<double>& c) const {
    const double* inverse = c.derived(
        [&](double* memory) {
          *memory = 0;
          if (*fails) throw Error("it broke");
          *memory = 1 / c.value(w)[0];
          ++*derivations;
        },
        static_cast<std::size_t>(threads()));
    for (std::size_t i = 0; i < c.input(0).size(); ++i) c.output(0)[i] = c.input(0)[i] * *inverse;
  }
};

TEST_CASE("what a module derives from its weights is made once for each change") {
  const Divider divider;
  const Graph<double> g;
  const auto x = g.input("x", {any});
  const auto y = divider(x);
  const auto f = compile(g, {x}, {y});
  const auto derivations_for = [&](double expected) {
    *divider.derivations = 0;
    for (const std::size_t size : {3, 1, 3}) {
      x.set(Values(size, 8));
      CHECK(y.view()[0] == expected);
      CHECK(f(x.view()).view(0)[0] == expected);
    }
    return *divider.derivations;
  };
  CHECK(derivations_for(8) == 2);  // The node has its own, and so has the function.
  CHECK(derivations_for(8) == 0);
  divider.w.set(4);
  CHECK(derivations_for(2) == 2);
  set_threads(2);
  CHECK(derivations_for(2) == 2);
  *divider.fails = true;
  set_threads(1);
  check_error([&] { f(1); }, {"Divider", "it broke"});
  *divider.fails = false;
  set_threads(2);
  CHECK(derivations_for(2) == 1);
  set_threads(1);
}

TEST_CASE("in a compiled function no backward follows, inside a Scan either") {
  const Graph<double> g;
  const auto u = g.child().input("u", {1, 1});
  const auto x = g.input("x", {1, 100, 1});
  const auto f = compile(g, {x}, {Divider()(nn::Scan(u, Divider()(u))(x))});
  CHECK(f(3).view(0)[99] == 3);
  CHECK(f.memory_bytes() < 1000 * sizeof(double));
}

TEST_CASE("a compiled Scan keeps no gates") {
  const Graph<double> g;
  const auto u = g.child().input("u", {1, 1});
  const auto x = g.input("x", {1, 1000, 1});
  const auto f = compile(g, {x}, {nn::Scan(u, nn::LSTM<double>(8)(u))(x)});
  f(1);
  // z, h, c and the output are 7 arrays of 8 a step. The gates would be 5 more.
  CHECK(f.memory_bytes() < 8 * 8 * 1000 * sizeof(double));
}

TEST_CASE("shapes that were seen lately need no layout, and no setup of a built-in") {
  const Graph<double> g;
  const auto x = g.input("x", {1, any, 2});
  int own_setups = 0;
  const nn::Lambda<double> own([](auto& c) { std::ranges::copy(c.input(0), c.output(0).data()); },
                               {},
                               [&](Setup<double>& s) {
                                 ++own_setups;
                                 s.output(s.input(0));
                               });
  const auto y = nn::Conv1d<double>(
      2, 3, {.padding = "valid"})(own(nn::Conv1d<double>(4, 2, {.padding = "valid"})(x)));
  const auto& engine = detail::engine_of(g);
  detail::Schedule<double> schedule(
      {detail::describe<double>(engine, outputs_of(engine, {x}), outputs_of(engine, {y}))});
  detail::SeenShapes<double> seen(schedule);
  const auto recalls = [&](std::size_t steps) {
    schedule.slot({0}).shape = {1, steps, 2};
    return seen.recall();
  };
  detail::Buffer block;
  for (const std::size_t steps : {64, 63}) {
    CHECK(!recalls(steps));
    schedule.find_shapes();
    CHECK(schedule.lay_out(1) == (steps == 64));
    seen.remember();
    schedule.bind(block.reserve_bytes(schedule.bytes()));
  }
  own_setups = 0;
  for (const std::size_t steps : {64, 63, 64}) {
    CHECK(recalls(steps));
    CHECK(schedule.now.back().shape == Shape{1, steps - 3, 2});
  }
  CHECK(own_setups == 3);

  const auto f = compile(g, {x}, {y});
  check_agreement(f, x, y, random_array({1, 64, 2}));
  Random random(1);
  for (int call = 0; call < 60; ++call) {
    const Array input = random_array({1, 53 + random.below(12), 2}, call);
    CHECK(allocations_in([&] { f(given(input)); }) == 0);
    check_agreement(f, x, y, input);
  }
}

TEST_CASE("a value that is computed straight into a delay still loses its denormals") {
  const Graph<double> g;
  const auto state = g.delay({3}, 1e-300);
  state.feed(state * 1e-10);
  const auto f = compile(g, {}, {state});
  f.tick();
  CHECK(values_of(f().view(0)) == Values(3, 0));
}

}  // namespace
}  // namespace tickgraph::testing
