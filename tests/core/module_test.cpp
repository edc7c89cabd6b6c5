// This file includes neither the graph nor xtensor: the contract stands without them.

#include "graph/toys.hpp"
#include "support/errors.hpp"
#include "tickgraph/core/any_module.hpp"

using namespace tickgraph;
using testing::check_error;

namespace {

struct Dials : Module<Dials, float> {
  static constexpr auto type = "Dials";
  bool on = false;
  std::uint8_t level = 1;
  float rate = 0.5;
  Shape shape{any, 2};
  std::vector<int> axes;
  Initializer start = "ones";

  void settings(auto&& visit) {
    visit("on", on);
    visit("level", level);
    visit("rate", rate);
    visit("shape", shape);
    visit("axes", axes);
    visit("start", start);
  }
  void setup(Setup<float>& s) const { s.output(shape); }
  void forward(Forward<float>& c) const { c.output(0)[0] = rate; }
};

}  // namespace

TEST_CASE("copies of a module share its weights") {
  const toys::Scale<float> scale;
  const AnyModule<float> held = scale.named("s");
  check_error([&] { scale.gain.view(); }, {"no shape"});
  held.weights().at(0).weight.set({3});
  CHECK(scale.gain.view()[0] == 3);
  CHECK(held.name() == "s");
  CHECK(held.type() == "Scale");
  CHECK(held.as<toys::Scale<float>>()->gain == scale.gain);
  CHECK(held.as<Dials>() == nullptr);
}

TEST_CASE("settings are read and written as plain data") {
  const AnyModule<float> dials = Dials();
  const AnyModule<float> changed = dials.with({{"on", true}, {"rate", 2}, {"axes", -1}});
  std::string text;
  for (const auto& [name, setting] : changed.settings()) {
    text += name + '=' + to_string(setting) + ' ';
  }
  CHECK(text == "on=true level=1 rate=2 shape=[-1, 2] axes=[-1] start=\"ones\" ");
  CHECK(dials.with(changed.settings()).settings() == changed.settings());
  check_error([&] { return dials.with({{"rte", 1}}); }, {"Dials", "'rte'", "on, level, rate"});
  check_error([&] { return dials.with({{"level", 300}}); }, {"'level'", "300", "range"});
  check_error([&] { return dials.with({{"level", 1.5}}); }, {"whole number", "1.5"});
}
