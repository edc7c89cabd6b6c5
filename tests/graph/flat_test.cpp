#include <algorithm>
#include <optional>

#include "graph/fixture.hpp"

using namespace tickgraph;
using namespace tickgraph::toys;

namespace {

struct Perceptron {
  Perceptron() { x.set({{1, 2}}); }

  Graph<double> g;
  Linear hidden{3, {.name = "hidden"}};
  Linear last{2, {.name = "last"}};
  Var<double> x = g.input("x", {any, 2});
  Var<double> h = hidden(x);
  Var<double> y = last(h);
};

}  // namespace

TEST_CASE_FIXTURE(Perceptron, "flatten lays parameters out in order of use, and keeps values") {
  const Numbers before = list(y.view());
  const Flat<double> flat = g.flatten();
  CHECK(flat.size() == 17);
  CHECK(flat.gradients().size() == 17);
  std::string layout;
  for (const auto& entry : flat.layout()) {
    layout += detail::join(entry.name, ' ', entry.offset, ' ', entry.shape, "; ");
    CHECK(entry.parameter.view().data() == flat.data() + entry.offset);
    CHECK(entry.parameter.grad_view().data() == &flat.gradients()[entry.offset]);
  }
  CHECK(layout ==
        "hidden.weight 0 [2, 3]; hidden.bias 6 [3]; last.weight 9 [3, 2]; last.bias 15 [2]; ");
  flat.touch();
  CHECK_FALSE(y.valid());
  CHECK(list(y.view()) == before);
}

TEST_CASE("a Linear that three nodes use is in the flat vector once, with the summed gradient") {
  const Graph<double> g;
  const Linear linear(2);
  const auto y = Plus()(linear(g.constant({1, 2, 3})), linear(g.constant({10, 20, 30})),
                        linear(g.constant({100, 200, 300})));
  const Flat<double> flat = g.flatten();
  g.backward(y, {1, -1});
  CHECK(std::ranges::equal(flat.gradients(), Numbers{111, -111, 222, -222, 333, -333, 3, -3}));
}

TEST_CASE_FIXTURE(Perceptron, "filling one graph's buffer reaches another that shares a weight") {
  const Graph<double> other;
  const Linear sharer(3, {.bias = false});
  sharer.tie_weight(hidden.weight());
  const auto z = sharer(other.constant({1, 1}));
  const auto bare = other.parameter(sharer.weight());
  other.update();
  std::ranges::fill(g.flatten().edit(), 7);
  CHECK_FALSE(z.valid());
  CHECK(list(z.view()) == Numbers{14, 14, 14});
  CHECK(list(bare.view()) == Numbers(6, 7));
}

TEST_CASE_FIXTURE(Perceptron, "a second flatten gives the same buffer") {
  const double* data = g.flatten().data();
  const Flat<double> flat = g.flatten();
  CHECK(flat.data() == data);
  CHECK(g.flatten().data() == data);
  CHECK(flatten(g, g).layout()[3].offset == 15);
}

TEST_CASE_FIXTURE(Perceptron, "setting or initializing a weight writes into the buffer") {
  const Flat<double> flat = g.flatten();
  const double first = flat.values()[9];
  last.weight().set(5);
  CHECK(flat.values()[9] == 5);
  check_error(
      [&] {
        last.weight().set({{1, 2, 3}, {4, 5, 6}});
      },
      {"parameter 'last.weight'", "[3, 2]", "[2, 3]"});
  g.update();
  last.weight().initialize();
  CHECK(flat.values()[9] == first);
  CHECK_FALSE(y.valid());
  last.weight().initialize("ones");
  CHECK(flat.values()[9] == 1);
  CHECK(last.weight().view().data() == flat.data() + 9);
}

TEST_CASE_FIXTURE(Perceptron, "assign makes stale only what reads a parameter that differs") {
  const Flat<double> flat = g.flatten();
  hidden.bias().set(std::nan(""));
  g.update();
  Numbers point(flat.values().begin(), flat.values().end());
  flat.assign(point);
  CHECK(y.valid());
  point.back() += 1;
  flat.assign(point);
  CHECK(h.valid());
  CHECK_FALSE(y.valid());
  flat.data()[0] += 1;
  flat.assign(flat.values());
  CHECK_FALSE(h.valid());
  check_error([&] { flat.assign(Numbers(3)); }, {"17", "got 3"});
}

TEST_CASE_FIXTURE(Perceptron, "evaluating during an edit throws") {
  const Flat<double> flat = g.flatten();
  g.update();
  std::optional<Graph<double>> late;
  {
    auto values = flat.edit();
    values[15] = 100;
    late = g.clone({.share_parameters = true});
    check_error([&] { y.view(); }, {"edit()"});
    check_error([&] { g.backward(y, 1); }, {"edit()"});
    check_error([&] { late->update(); }, {"edit()"});
  }
  CHECK_FALSE(y.valid());
  CHECK(list(late->var(y).view()) == list(y.view()));
}

TEST_CASE_FIXTURE(Perceptron, "a graph's layout outlives a temporary handle, and locks nothing") {
  std::string names;
  for (const auto& entry : g.flatten().layout()) {
    CHECK(&g.flatten().values()[entry.offset] == entry.parameter.view().data());
    names += entry.name + ' ';
  }
  CHECK(names == "hidden.weight hidden.bias last.weight last.bias ");
  Linear(1)(y);
  CHECK(g.flatten().layout().size() == 6);
}

TEST_CASE("a flat handle outlives its graph") {
  std::optional<Perceptron> model(std::in_place);
  const Flat<double> flat = model->g.flatten();
  model.reset();
  flat.assign(Numbers(17, 3));
  flat.edit()[0] = 4;
  flat.zero_gradients();
  CHECK(flat.layout()[0].parameter.view()[0] == 4);
}

TEST_CASE_FIXTURE(Perceptron, "a run of a buffer gets a view, and any other overlap an error") {
  const Flat<double> whole = g.flatten();
  const Flat<double> head = flatten({last.bias(), last.weight()});
  CHECK(head.data() == whole.data() + 9);
  CHECK(head.layout()[0].name == "last.weight");
  CHECK(head.size() == 8);
  check_error(
      [&] {
        flatten({hidden.weight(), last.weight()});
      },
      {"'hidden.weight'", "tg::flatten(g1, g2)"});
  const Graph<double> other;
  Linear(1)(hidden(other.input("x", {2})));
  check_error([&] { other.flatten(); }, {"'hidden.weight'", "tg::flatten(g1, g2)"});
}

TEST_CASE_FIXTURE(Perceptron, "a part that is flat already keeps the whole from being flattened") {
  const Flat<double> part = flatten({last.weight()});
  check_error([&] { g.flatten(); },
              {"'last.weight' cannot move", "drop its handles", "the whole once"});
}

TEST_CASE_FIXTURE(Perceptron, "graphs that share parameters flatten together") {
  const Graph<double> other;
  Linear(1)(hidden(other.input("x", {2})));
  const Flat<double> both = flatten(g, other);
  CHECK(both.size() == 21);
  CHECK(g.flatten().data() == both.data());
}

TEST_CASE_FIXTURE(Perceptron, "while a flat handle lives, new parameters and ties are refused") {
  const Linear extra(2);
  const Linear twin(3);
  {
    const Flat<double> flat = g.flatten();
    flat.assign(Numbers(17, 1));
    check_error([&] { extra(y); }, {"Linear", "flat vector"});
    check_error([&] { g.parameter("w", 1); }, {"'w'", "flat vector"});
    check_error([&] { twin.tie_weight(hidden.weight()); }, {"'hidden.weight'", "flat vector"});
    CHECK(list(Plus()(y, last(h)).view()) == Numbers{26, 26});
  }
  extra(y);
  twin.tie_weight(hidden.weight());
  const Flat<double> flat = g.flatten();
  CHECK(flat.size() == 23);
  CHECK(flat.values()[16] == 1);
  CHECK(twin.weight().view().data() == flat.data());
}

TEST_CASE_FIXTURE(WithInput, "a tie merges every handle, with the argument's values") {
  const Scale a;
  const Scale b;
  const Scale c;
  const auto y = Plus()(a(x), b(x), c(x));
  const auto bare = g.parameter(a.gain);
  c.gain.set(5);
  a.gain.tie(b.gain);
  g.update();
  b.gain.tie(c.gain);
  CHECK(y.item() == 30);
  CHECK(bare.item() == 5);
  a.gain.set(1);
  g.backward(y);
  CHECK(y.item() == 6);
  CHECK(c.gain.grad_view()[0] == 6);
  CHECK(g.flatten().size() == 1);
}

TEST_CASE_FIXTURE(Perceptron, "parameters of different shapes cannot be tied") {
  check_error([&] { last.tie_weight(hidden.weight()); }, {"[3, 2]", "[2, 3]"});
  const Linear wide(4);
  wide.tie_weight(hidden.weight());
  check_error([&] { wide(x); }, {"[2, 3]"});
  check_error([&] { last.bias().tie(Statistic<double>()); }, {"only one"});
}

TEST_CASE_FIXTURE(Perceptron, "a frozen parameter keeps its slot and has a zero gradient") {
  const Flat<double> flat = g.flatten();
  last.bias().freeze();
  std::ranges::fill(flat.gradients(), 9);
  g.backward(y, 1);
  CHECK(g.flatten().size() == 17);
  CHECK(list(last.bias().grad_view()) == Numbers{0, 0});
  CHECK(flat.gradients()[9] == h.view()[0]);
}

TEST_CASE_FIXTURE(WithInput, "statistics are not in the flat vector") {
  Tally()(x);
  CHECK(g.flatten().size() == 0);
  CHECK(g.weights().size() == 1);
}
