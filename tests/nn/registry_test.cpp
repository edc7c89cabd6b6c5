#include "tickgraph/nn/registry.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <set>

#include "support/errors.hpp"
#include "tickgraph/graph/graph.hpp"

namespace tickgraph::testing {
namespace {

struct Shift : Module<Shift> {
  static constexpr auto type = "Shift";
  float amount = 0;

  void settings(auto&& visit) { visit("amount", amount); }
  void setup(Setup<>& s) const { s.output({}); }
  void forward(Forward<>& c) const { c.output(0)[0] = c.input(0)[0] + amount; }
};

struct OwnLinear : Module<OwnLinear> {
  static constexpr auto type = "Linear";

  void setup(Setup<>& s) const { s.output({}); }
  void forward(Forward<>& c) const { c.output(0)[0] = c.input(0)[0]; }
};

}  // namespace

TEST_CASE("a user's module joins one registry and no other") {
  const nn::Registry plain;
  nn::Registry extended = plain;
  extended.add<Shift>({{nn::SampleInput::reals({})}});
  CHECK(!plain.contains("Shift"));
  CHECK(extended.types().size() == plain.types().size() + 1);
  CHECK(std::ranges::is_sorted(extended.types()));
  CHECK(extended.sample("Shift").inputs.size() == 1);

  const Graph g;
  CHECK(g.apply(extended.make("Shift", {{"amount", 2.5}}), {g.constant(1)})[0].item() == 3.5);
  check_error([&] { extended.add<Shift>(); }, {"already", "'Shift'"});
}

TEST_CASE("a user's type hides the built-in of its name, once") {
  nn::Registry registry;
  const std::size_t count = registry.types().size();
  const AnyModule<> built_in = registry.make("Linear");
  registry.add<OwnLinear>();
  CHECK(registry.types().size() == count);
  CHECK(registry.make("Linear").as<OwnLinear>() != nullptr);
  CHECK_NOTHROW(registry.check(built_in));
  CHECK_NOTHROW(registry.check(OwnLinear()));
  check_error([&] { registry.add<OwnLinear>(); }, {"already", "'Linear'"});
}

TEST_CASE("each module from a registry has weights of its own") {
  const nn::Registry registry;
  CHECK(registry.make("Linear").weights()[0].weight != registry.make("Linear").weights()[0].weight);
}

TEST_CASE("a registry's errors say what it has") {
  const nn::Registry registry;
  check_error([&] { registry.make("Dense"); }, {"no module of type 'Dense'", "Linear, "});
  check_error([&] { registry.sample("Dense"); }, {"no module of type 'Dense'"});
  check_error([&] { registry.make("Linear", {{"size", 3}}); }, {"Linear", "'size'", "units, "});
  check_error([&] { registry.make("Linear", {{"units", "3"}}); }, {"'units'", "a whole number"});
}

TEST_CASE("sample labels take every class and nothing else") {
  Random random;
  std::set<double> seen;
  for (int i = 0; i < 100; ++i) seen.insert(nn::SampleInput::labels({}, 3).draw(random));
  CHECK(seen == std::set<double>{0, 1, 2});
}

}  // namespace tickgraph::testing
