#include <algorithm>

#include "tickgraph/transform/nan_trap.hpp"
#include "tickgraph/transform/profiler.hpp"
#include "transform/editing.hpp"

using namespace tickgraph;
using namespace tickgraph::toys;

namespace {

bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace

TEST_CASE_FIXTURE(WithTwoInputs, "an expression labels shared parts instead of repeating them") {
  const auto product = x * y;
  CHECK(expression(product + g.parameter("z", 1)) == "Add(Mul(x, y), z)");
  CHECK(expression((product + 0.5) * product) == "Mul(Add(%1 = Mul(x, y), 0.5), %1)");
  const auto [sine, cosine] = SinCos()(g.delay({1}));
  CHECK(expression(sine + cosine) == "Add(%1 = SinCos(delay[1])[0], %1[1])");
  auto deep = x;
  for (int i = 0; i < 100'000; ++i) deep = Plus()(deep, deep);
  CHECK(expression(deep).size() < 3'000'000);
}

TEST_CASE_FIXTURE(WithInput, "a summary counts tied parameters once") {
  const Linear linear(1, {.name = "shared"});
  Tally()(linear(linear(x)).named("y"));
  linear.bias().freeze();
  CHECK(summary(g) ==
        "Type    Name       Output  Parameters  Tied\n"
        "input   x          [1]\n"
        "Linear  shared     [1]              2\n"
        "Linear  shared, y  [1]                    2\n"
        "Tally   0          [1]\n"
        "2 parameters, 1 of them frozen; 1 running statistics\n");
}

TEST_CASE_FIXTURE(WithInput, "a drawing shows validity, delays and ties, and names stay text") {
  const Scale scale = Scale().named("a\"]; \\N &lt;\n");
  const auto h = g.delay({1});
  h.feed(scale(scale(x)));
  const std::string dot = to_dot(g);
  CHECK(has(dot, R"(n0 [label="input\nx [1]\nvalid")"));
  CHECK(has(dot, R"(n2 [label="Scale 'a\"]; \\N &amp;lt; '\n[1]\nstale")"));
  CHECK(has(dot, "n3 -> n1 [style=dashed"));
  CHECK(has(dot, R"(n2 -> n3 [label=" tied")"));
}

TEST_CASE_FIXTURE(WithInput, "a profiler counts calls and operations while it lives") {
  const auto y = Plus()(Linear(4, {.name = "\"wide\"", .bias = false})(x));
  g.update();
  const Profiler profiler(g, {.trace_events = 3});
  for (int i = 0; i < 3; ++i) {
    x.set(i);
    g.backward(y, 1);
  }
  g.backward(y, 1);
  REQUIRE(profiler.nodes().size() == 2);
  const NodeProfile& linear = profiler.nodes()[0];
  CHECK(linear.forward.calls == 3);
  CHECK(linear.backward.calls == 4);
  CHECK(linear.forward.operations == 3 * 8);
  CHECK(linear.backward.operations == 4 * 8);
  CHECK(has(profiler.table(), "Plus #2"));
  const std::string trace = profiler.chrome_trace();
  CHECK(has(trace, R"({"name": "Linear '\"wide\"'", "cat": "forward", "ph": "X")"));
  CHECK(std::ranges::count(trace, '{') == 1 + 3);
}

TEST_CASE_FIXTURE(WithTwoInputs, "a trap names the first node that yields a NaN") {
  const auto ratio = (x / y).named("ratio");
  const auto out = Scale().named("last")(ratio);
  x.set(0);
  y.set(0);
  CHECK(std::isnan(out.item()));
  {
    const NanTrap trap(g);
    check_error([&] { out.view(); }, {"Div", "'ratio'", "none of its inputs"});
    y.set(std::nan(""));
    check_error([&] { out.view(); }, {"Div", "input 'y'"});
    y.set(1);
    check_error([&] { g.backward(out, HUGE_VAL); }, {"Scale 'last'", "backward", "'last.gain'"});
    g.backward(out);
  }
  y.set(0);
  CHECK(std::isnan(out.item()));
}
