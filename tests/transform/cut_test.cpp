#include "tickgraph/transform/cut.hpp"

#include "transform/editing.hpp"

using namespace tickgraph;
using namespace tickgraph::toys;

TEST_CASE_FIXTURE(WithTwoInputs, "what only a cut Var needed never runs") {
  const auto a = x + y;
  const auto r = Hook([] { throw Error("it ran"); })(a).named("r");
  const auto e = r + a;
  const std::string before = printed();
  const Graph<double> part = extract(g, {x, y, r}, {e});
  part.var(x).set(1);
  part.var("y").set(2);
  part.var("r").set(4.5);
  part.update();
  CHECK(part.var(e).item() == 7.5);
  CHECK(part.evaluations() == 2);
  CHECK(printed() == before);
}

TEST_CASE_FIXTURE(WithTwoInputs, "a cut Var takes the value it is given, not its inputs'") {
  const auto sum = x + y;
  const auto e = sum * (x / y);
  const Graph<double> part = extract(g, {x, y, sum}, {e});
  part.var(x).set(1);
  part.var(y).set(2);
  part.var(sum).set(9);
  CHECK(part.var(e).item() == 4.5);
  check_error([&] { return extract(g, {x, sum}, {e}); }, {"input 'y'", "not among the inputs"});
  check_error([&] { return extract(g, {x, x, y}, {e}); }, {"input 'x'", "twice"});
  check_error([&] { return extract(g, {x}, {}); }, {"at least one output"});
}

TEST_CASE_FIXTURE(WithInput, "a cut can go through one output of a node") {
  const auto [sine, cosine] = SinCos()(x);
  const auto e = sine + cosine.named("c");
  const Graph<double> part = extract(g, {x, cosine}, {e});
  part.var("c").set(10);
  CHECK(part.var(e).item() == std::sin(2.0) + 10);
}

TEST_CASE_FIXTURE(WithTwoInputs, "a part keeps its delays' state, and may share parameters") {
  const Scale scale;
  const auto total = g.delay({1});
  total.feed(total + scale(x));
  Scale()(y);
  g.tick();
  const Graph<double> own = extract(g, {x}, {total});
  const Graph<double> sharing = extract(g, {x}, {total}, {.share_parameters = true});
  scale.gain.set(10);
  own.tick();
  sharing.tick();
  CHECK(own.var(total).item() == 4);
  CHECK(sharing.var(total).item() == 22);
  CHECK(own.parameters().size() == 1);
}

TEST_CASE_FIXTURE(WithTwoInputs,
                  "a graft reads the same Vars, other Vars, or copies of the inputs") {
  const Scale scale;
  const auto e = (scale(x) + 1).named("e");
  const auto same = graft(g, {x}, {e}, {x}).outputs[0];
  const auto other = graft(g, {x}, {e}, {y}, {.share_parameters = false}).outputs[0];
  const Graft<double> apart = graft(g, {x}, {e}, {}, {.name = "apart"});
  scale.gain.set(10);
  x.set(5);
  CHECK(same.item() == 51);
  CHECK(other.item() == 4);
  CHECK(apart.outputs[0].item() == 21);
  CHECK(apart.inputs[0].name() == "apart.x");
  CHECK(g.var("apart.e") == apart.outputs[0]);
  CHECK(g.flatten().size() == 2);
}

TEST_CASE_FIXTURE(WithInput, "a graft shares constants unless it is told to copy them") {
  const auto one = g.constant(1);
  const auto e = (x + one).named("e");
  const auto constant_of = [](const Graft<double>& copy) {
    return producer(copy.outputs[0]).inputs()[1];
  };
  CHECK(constant_of(graft(g, {x}, {e}, {x})) == one);
  CHECK(constant_of(graft(g, {x}, {e}, {x}, {.share_constants = false})) != one);
  const Graph<double> other;
  CHECK(graft(other, {x}, {e}, {other.constant({7})}).outputs[0].item() == 8);
}

TEST_CASE_FIXTURE(WithInput, "a graft that does not fit adds nothing") {
  const auto e = Scale()(x);
  const auto wide = g.input("wide", {3});
  const std::string before = printed();
  check_error([&] { graft(g, {x}, {e}, {wide}); }, {"input 'x'", "[1]", "[3]"});
  check_error([&] { graft(g, {x}, {e}, {x, x}); }, {"1 inputs", "2 Vars"});
  CHECK(printed() == before);
}
