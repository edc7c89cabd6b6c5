#include <sstream>

#include "neurons/support.hpp"
#include "support/allocations.hpp"
#include "tickgraph/graph/check_gradient.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/scan.hpp"
#include "tickgraph/optim/lbfgs.hpp"

namespace tickgraph::testing {

TEST_CASE("a neuron sees an input one tick late, and then zeros or the data again") {
  for (const bool loop : {false, true}) {
    const Network net;
    net.add_output(net.add_neuron({{net.add_input({1, 2, 3}, {.loop = loop}), 2}}, linear));
    CHECK(net.run_values(5) == Numbers{0, 2, 4, 6, loop ? 2.0 : 0.0});
  }
}

TEST_CASE("a node applies its activation to itself, and without one is a constant") {
  const Network net;
  const Unit constant = net.add_node({.initial = 7});
  const Unit counter = net.add_node({.activation = [](double x) { return x + 1; }});
  const Unit root = net.add_node({.initial = 16, .activation = "sqrt"});
  CHECK(net.run_values(2, {constant, counter, root}) == Numbers{7, 1, 4, 7, 2, 2});
  counter.set_value(10);
  root.set_initial(81);
  CHECK(net.run_values(1, {counter}) == Numbers{11});
  net.reset();
  CHECK(net.run_values(1, {counter, root}) == Numbers{1, 9});
}

TEST_CASE("a neuron is a sigmoid by default, which is also called sig") {
  const Network net;
  const Units units{net.add_neuron({.bias = 2}), net.add_neuron({.activation = "sig", .bias = -1})};
  check_near(net.run_values(1, units), {logistic(2), logistic(-1)});
}

TEST_CASE("a capped input reads zeros through its activation, and keeps its position") {
  const Network net;
  const Unit x =
      net.add_input({1, 2, 3}, {.cap = 2, .activation = [](double v) { return v + 10; }});
  CHECK(net.run_values(4, {x}) == Numbers{11, 12, 10, 10});
  CHECK(x.position() == 2);
  CHECK(x.cap() == 0);
  x.set_cap(3);
  CHECK(net.run_values(2, {x}) == Numbers{13, 10});
  CHECK(x.cap() == 2);
  x.set_loop(true);
  CHECK(net.run_values(3, {x}) == Numbers{11, 12, 10});
}

TEST_CASE("inputs come from the columns of a matrix, and take values live") {
  const Network net;
  const Units x = net.add_inputs({{1, 2}, {3, 4}});
  net.set_outputs(x);
  CHECK(net.run_values(3) == Numbers{1, 2, 3, 4, 0, 0});
  x[0].push(5);
  net.push({6, 7});
  CHECK(net.run_values(2) == Numbers{5, 7, 6, 0});
  CHECK(x[0].data() == Numbers{1, 3, 5, 6});
  x[0].set_position(1);
  x[1].set_data({8, 9});
  CHECK(net.run_values(1) == Numbers{3, 8});
  net.set_data({{-1, -2}});
  CHECK(net.run_values(2) == Numbers{-1, -2, 0, 0});
  const Numbers images(12);
  CHECK(net.add_inputs({images, Shape{2, 2, 3}}).size() == 6);
  CHECK(net.run_values(1, {net.add_input({}, {.loop = true})}) == Numbers{0});
}

TEST_CASE("weights are read, set, added to, removed, tested, counted and listed") {
  const Network net;
  const Units x = net.add_inputs({{1, 2, 3}});
  const Unit y = net.add_neuron();
  CHECK(y.weight(x[0]) == 0);
  y.add_weight(x[2], 1.5);
  y.set_weight(x[0], 0);
  net.tick();
  y.add_weight(x[2], 1);
  CHECK(y.weight(x[2]) == 2.5);
  CHECK(y.connected(x[0]));
  CHECK(!y.connected(x[1]));
  CHECK(y.connections()[1].parent == x[2]);
  y.disconnect(x[0]);
  y.disconnect(x[1]);
  CHECK(y.parent_count() == 1);
  y.connect({{y, 4}, {x[1], 5}, {y, 6}});
  CHECK(numbers_of(net) == Numbers{5, 2.5, 6, 0});
  y.connect(x, 1);
  CHECK(numbers_of(net) == Numbers{1, 1, 1, 6, 0});
  CHECK(net.connection_count() == 4);
}

TEST_CASE("a history of 3 holds the last three values, newest first") {
  const Network net;
  const Unit counter = net.add_node({.activation = [](double x) { return x + 1; }});
  counter.record(3);
  CHECK(counter.recorded() == 1);
  net.run_values(10);
  CHECK(Numbers{counter.past(0), counter.past(1), counter.past(2)} == Numbers{10, 9, 8});
  check_error([&] { counter.past(3); }, {"node 0", "from 0 to 2", "got 3"});
  net.tick();
  counter.record(4);
  net.run_values(1);
  CHECK(counter.past(3) == 9);
  counter.record(2);
  CHECK(counter.past(1) == 11);
  counter.record(0);
  net.tick();
  check_error([&] { counter.past(0); }, {"record"});
}

TEST_CASE("depth is the longest path, and an error that names a loop") {
  const Network net;
  const Unit x = net.add_input();
  const Unit a = net.add_neuron({{x, 1}});
  const Unit b = net.add_neuron({{a, 1}});
  const Unit c = net.add_neuron({{x, 1}, {b, 1}});
  CHECK(net.depth() == 0);
  net.set_outputs({a, c});
  CHECK(net.depth() == 3);
  CHECK(b.depth() == 2);
  const Unit aside = net.add_neuron({{c, 1}});
  aside.set_weight(aside, 1);
  CHECK(net.depth() == 3);
  check_error([&] { aside.depth(); }, {"neuron 4 -> neuron 4"});
  a.set_weight(c, 1);
  check_error([&] { net.depth(); }, {"neuron 1 -> neuron 2 -> neuron 3 -> neuron 1"});
}

TEST_CASE("a chain of 200,000 neurons has its depth without recursion") {
  const Network net;
  const Unit first = net.add_neuron();
  Unit last = first;
  for (int i = 0; i < 200'000; ++i) last = net.add_neuron({{last, 1}});
  CHECK(last.depth() == 200'000);
  first.set_weight(last, 1);
  check_error([&] { last.depth(); }, {"neuron 18 -> 199981 more -> neuron 200000"});
}

TEST_CASE("a parent's index may be the last that fits in 16 bits, or the first that does not") {
  const Network net;
  const Unit y = net.add_neuron(linear);
  while (net.size() < 65'535) net.add_node();
  y.set_weight(net.add_node({.initial = 3}), 1);
  CHECK(net.run_values(1, {y}) == Numbers{3});
  y.set_weight(net.add_node({.initial = 4}), 1);
  CHECK(net.run_values(1, {y}) == Numbers{7});
}

TEST_CASE("layered draws biases of deviation 1, and weights of 1 over the root of the fan-in") {
  const Numbers row(100);
  const Network net = neurons::layered({400, 3}, {row, Shape{1, 100}}, {.seed = 3});
  REQUIRE(net.connection_count() == 41'200);
  CHECK(net.outputs() == Units{net.unit(500), net.unit(501), net.unit(502)});
  const Numbers numbers = numbers_of(net);
  const auto deviation = [&](std::size_t first, std::size_t count) {
    double squares = 0;
    for (std::size_t i = first; i < first + count; ++i) squares += numbers[i] * numbers[i];
    return std::sqrt(squares / static_cast<double>(count));
  };
  // Each within four standard errors, of 1 / sqrt(2 count).
  CHECK(std::abs(deviation(0, 40'000) * 10 - 1) < 0.015);
  CHECK(std::abs(deviation(40'000, 1200) * 20 - 1) < 0.082);
  CHECK(std::abs(deviation(41'200, 403) - 1) < 0.141);
  check_error([] { neurons::layered({2, 0}, {{1, 2}}); }, {"width", "got 0"});
}

TEST_CASE("a network prints, and draws as DOT") {
  const Network net;
  const Unit x = net.add_input({1, 2}, {.loop = true, .cap = 5});
  const Unit one = net.add_node({.initial = 1});
  net.add_output(net.add_neuron({{x, 0.5}, {one, -2}}, {.activation = "clamp(-1, 1)", .bias = 3}));
  net.tick();
  std::ostringstream text;
  text << net;
  CHECK(text.str() ==
        "input 0 = 1, at 1 of 2, loops, cap 4\n"
        "node 1 = 1\n"
        "neuron 2 = 1, clamp(-1, 1), bias 3, 0.5 * input 0, -2 * node 1\n"
        "outputs: neuron 2\n");
  const std::string dot = to_dot(net);
  CHECK(dot.find("u1 -> u2 [label=\"-2\"];") != std::string::npos);
  CHECK(dot.find("u2 [peripheries=2];") != std::string::npos);
}

TEST_CASE("misuse of a network is an error that changes nothing") {
  const Network net;
  const Unit x = net.add_input({1, 2});
  const Unit y = net.add_neuron({{x, 1}});
  const Unit gone = net.add_node();
  net.remove(gone);
  const Unit foreign = Network().add_node();
  check_error([&] { net.add_neuron({{x, 1}, {foreign, 1}}); }, {"node 0", "another network"});
  check_error([&] { y.connect({{y, 1}, {gone, 1}}); }, {"removed"});
  check_error([&] { y.connect({x, y}, {1, 2, 3}); }, {"neuron 1", "[2]", "got [3]"});
  check_error([&] { net.run_values(1, {Unit()}); }, {"empty"});
  check_error([&] { net.run_values(-1); }, {"ticks", "any"});
  check_error([&] { x.set_weight(y, 1); }, {"input 0", "only a neuron"});
  check_error([&] { y.push(1); }, {"neuron 1", "only an input"});
  check_error([&] { x.set_position(3); }, {"from 0 to 2", "got 3"});
  check_error([&] { x.set_data({{1, 2}, {3, 4}}); }, {"one column", "[2, 2]"});
  check_error([&] { net.push({{1, 2}}); }, {"[any, 1]", "got [1, 2]"});
  check_error([&] { net.unit(2); }, {"below 2"});
  y.set_activation([](double) -> double { throw Error("refused"); });
  check_error([&] { net.tick(); }, {"refused"});
  CHECK(net.size() == 2);
  CHECK(numbers_of(net) == Numbers{1, 0});
  CHECK(x.position() == 0);
  CHECK(x.value() == 0);
}

TEST_CASE("an empty network ticks") {
  const Network net;
  CHECK(net.run_values(2).empty());
  CHECK(net.flatten().size() == 0);
}

TEST_CASE("a controller's loop allocates nothing") {
  const Network net;
  const Unit x = net.add_input();
  const Unit y = net.add_neuron({{x, 1}});
  y.record(3);
  const auto loop = [&] {
    for (int i = 0; i < 5; ++i) {
      x.set_data(i);
      y.add_weight(x, 0.1);
      net.tick();
    }
  };
  loop();
  CHECK(allocations_in(loop) == 0);
}

TEST_CASE("the flat vector is the weights and biases, and holds the wiring still") {
  const Network net;
  const Unit one = net.add_node({.initial = 1});
  const Unit y = net.add_neuron({{one, 2}}, {.activation = "none", .bias = 3});
  {
    const Flat<double> flat = net.flatten();
    CHECK(Numbers(flat.values().begin(), flat.values().end()) == Numbers{2, 3});
    CHECK(flat.layout()[0].name == "neurons.weight");
    flat.assign(Numbers{4, 5});
    y.set_activation("power(2)");
    net.add_input();
    y.set_bias(6);
    CHECK(flat.values()[1] == 6);
    CHECK(net.flatten().values().data() == flat.values().data());
    check_near(net.run_values(1, {y}), {100});
    check_error([&] { y.set_weight(y, 1); }, {"flat vector"});
    check_error([&] { net.add_neuron(); }, {"flat vector"});
    check_error([&] { net.remove(one); }, {"flat vector"});
  }
  y.set_weight(y, 1);
  CHECK(numbers_of(net) == Numbers{4, 1, 6});
}

TEST_CASE("a network is a module, whose Scan gives what run does and can be fitted") {
  Random random(1);
  const Numbers data = draw_numbers(12, random);
  const Network net;
  const Unit x = net.add_input(data, {.activation = [](double v) { return 2 * v; }});
  const Unit y = net.add_neuron({{x, 0.7}}, {.activation = "tanh", .bias = 0.1, .initial = 0.3});
  y.set_weight(y, -0.4);
  net.add_output(y);
  const Numbers expected = net.run_values(12);

  const Graph<double> g;
  const auto step = g.child().input("step", {any, 1});
  const auto out = net(step);
  step.set(data[0]);
  CHECK(out.item() == expected[0]);
  const auto ys = nn::Scan(step, out)(g.constant({data, Shape{1, 12, 1}}));
  check_near({ys.view().begin(), ys.view().end()}, expected);

  y.connect({x, y}, 0.1);
  CHECK(!ys.valid());
  const auto loss = nn::mse(ys, g.constant({expected, Shape{1, 12, 1}}));
  CHECK(check_gradient(g, loss).ok);
  Objective objective(g, loss);
  optim::lbfgs(objective);
  check_near(numbers_of(net), {0.7, -0.4, 0.1}, 1e-4);
}

TEST_CASE("a network is the same whether or not it is looked at whole between removals") {
  const auto text_after = [](int seed, bool looks) {
    Random random(seed);
    const Network net = neurons::layered({4, 4}, {{1, 2, 3}}, {.loop = true});
    std::ostringstream text;
    for (int step = 0; step < 80; ++step) {
      const Unit unit = net.unit(random.below(net.size()));
      const Unit other = net.unit(random.below(net.size()));
      text << unit << ' ' << unit.parent_count() << ' ' << unit.weight(other) << '\n';
      if (const std::size_t choice = random.below(8); choice < 3 && net.size() > 3) {
        net.remove(unit);
      } else if (choice < 6) {
        net.add_neuron({{unit, 1}, {other, 2}}, {.initial = 1.0 + step}).record(3);
      } else if (unit.kind() == neurons::Kind::neuron) {
        unit.set_weight(other, step);
      } else {
        text << net.run_values(1, {other})[0];
      }
      if (looks) REQUIRE(net.units().size() == net.size());
    }
    text << net;
    return text.str();
  };
  for (int seed = 0; seed < 20; ++seed) CHECK(text_after(seed, false) == text_after(seed, true));
}

}  // namespace tickgraph::testing
