#include "graph/access.hpp"
#include "graph/fixture.hpp"

using namespace tickgraph;
using namespace tickgraph::toys;

namespace {

Numbers first_weights(Seed seed, const std::string& name, bool after_another) {
  const Graph<double> g({.seed = seed});
  const auto x = g.input("x", {3});
  if (after_another) Linear(2)(x);
  const Linear linear(2, {.name = name});
  linear(x);
  return list(linear.weight().view());
}

/// Breaks one rule of the contract.
struct Faulty : Module<Faulty, double> {
  static constexpr auto type = "Faulty";
  enum Fault { no_output, hidden_weight, shapeless_weight, secret_noise } fault;
  Parameter<double> weight;

  explicit Faulty(Fault fault) : fault(fault) {}
  void parameters(auto&& visit) {
    if (fault == shapeless_weight) visit("weight", weight);
  }
  void setup(Setup<double>& s) const {
    if (fault == hidden_weight) s.parameter(weight, {1});
    if (fault != no_output) s.output({});
  }
  static void forward(Forward<double>& c) { c.output(0)[0] = c.random().uniform(); }
};

}  // namespace

TEST_CASE("a named module's first weights depend on the seed and the name alone") {
  CHECK(first_weights(7, "a", false) == first_weights(7, "a", true));
  CHECK(first_weights(7, "a", false) != first_weights(7, "b", false));
  CHECK(first_weights(7, "a", false) != first_weights(8, "a", false));
  CHECK(first_weights(7, "", false) != first_weights(7, "", true));
}

TEST_CASE_FIXTURE(WithInput, "unnamed modules are numbered in order, and keep their number") {
  const Scale twice;
  twice(Scale().named("1")(Plus()(twice(x))));
  Scale()(x);
  std::vector<std::string> names;
  for (const auto& named : g.weights()) names.push_back(named.name);
  CHECK(names == std::vector<std::string>{"0.gain", "1.gain", "2.gain"});
  CHECK(g.parameter("0.gain") == twice.gain);
  check_error([&] { g.parameter("3.gain"); }, {"'3.gain'", "0.gain, 1.gain, 2.gain"});
}

TEST_CASE_FIXTURE(WithInput, "a node that is refused leaves no trace") {
  Scale().named("taken")(x);
  const std::string before = printed();
  const Scale second = Scale().named("taken");
  check_error([&] { second(x); }, {"Scale 'taken'", "another weight"});
  CHECK_FALSE(second.gain.ready());
  check_error([&] { Plus()(x, 1.0, Numbers{1, 2}); }, {"Plus", "[]"});
  check_error([&] { g.input("x", {1}); }, {"'x' is taken"});
  check_error([&] { g.parameter("x", 1); }, {"'x' is taken"});
  check_error([&] { g.input("huge", {1LL << 40, 1LL << 40}); }, {"more elements"});
  check_error([&] { g.apply(Scale()); }, {"Scale", "at least 1, got 0"});
  check_error([&] { Plus()(x, Graph<double>().input("y", {1})); }, {"Plus", "two graphs"});
  check_error([&] { Plus()(x, Var<double>()); }, {"empty"});
  CHECK(printed() == before);
}

TEST_CASE_FIXTURE(WithInput, "a transaction that is not committed takes back nodes and weights") {
  const Linear linear(2);
  const auto kept = Scale()(x);
  Var<double> escaped;
  {
    const detail::Engine<double>::Transaction transaction(detail::engine_of(g));
    escaped = linear(kept).named("y");
  }
  CHECK_FALSE(linear.weight().ready());
  check_error([&] { escaped.view(); }, {"removed"});
  check_error([&] { g.var("y"); }, {"no Var named 'y'"});
  g.update();
  CHECK(kept.valid());
  CHECK(linear(g.input("wide", {5})).shape() == Shape{2});
}

TEST_CASE_FIXTURE(WithInput, "a module that breaks the contract is told which rule") {
  check_error([&] { Faulty{Faulty::no_output}(x); }, {"Faulty", "0 outputs"});
  check_error([&] { Faulty{Faulty::hidden_weight}(x); }, {"Faulty", "parameters()"});
  check_error([&] { Faulty{Faulty::shapeless_weight}(x); }, {"no shape", "'weight'"});
  check_error([&] { Faulty{Faulty::secret_noise}(x).view(); }, {"draws_noise"});
}

TEST_CASE("a Var keeps its graph alive") {
  Var<double> y;
  {
    const Graph<double> g;
    y = Plus()(g.input("x", {1}), Numbers{1});
  }
  y.graph().var("x").set(2);
  CHECK(y.item() == 3);
}

TEST_CASE_FIXTURE(WithInput, "printing shows each node with the validity of inputs and outputs") {
  const auto h = g.delay({1}, 0, {.name = "h"});
  const auto [sine, cosine] = SinCos()(Scale().named("s")(x));
  const auto y = Plus()(cosine, h, g.parameter("w", {1})).named("y");
  h.feed(y);
  g.update(sine);
  CHECK(printed() ==
        "Graph<double>: 6 nodes, 2 parameters\n"
        "  x [1] valid = input\n"
        "  h [1] valid = delay(y stale)\n"
        "  %2 [1] valid = Scale 's'(x valid)\n"
        "  %3.0 [1] valid, %3.1 [1] valid = SinCos(%2 valid)\n"
        "  w [1] valid = parameter 'w'\n"
        "  y [1] stale = Plus(%3.1 valid, h valid, w valid)\n");
}
