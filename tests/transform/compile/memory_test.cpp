#include "nn/schedule/placement.hpp"
#include "transform/compile/support.hpp"

namespace tickgraph::testing {
namespace {

/// Three intermediate values, each read by two of three sums.
struct Triangle {
  Graph<double> g;
  Var<double> u = g.input("u", {2});
  Var<double> x = (u * 2).named("x");
  Var<double> y = (u * 3).named("y");
  Var<double> z = (u * 5).named("z");
  std::vector<Var<double>> sums{(x + y).named("a"), (y + z).named("b"), (z + x).named("c")};

  Compiled<double> checked(const CompileOptions<double>& options = {}) const {
    const auto f = compile(g, {u}, sums, options);
    const Results<double> results = f({1, 10});
    CHECK(values_of(results.view(0)) == Values{5, 50});
    CHECK(values_of(results.view(1)) == Values{8, 80});
    CHECK(values_of(results.view(2)) == Values{7, 70});
    return f;
  }
};

/// A user's module that adds 1, and notes whether it ran in place.
struct Increment : Module<Increment, double> {
  static constexpr auto type = "Increment";
  bool* in_place;

  explicit Increment(bool& flag) : in_place(&flag) {}
  bool overwrites(std::size_t input) const { return input == 0; }
  void setup(Setup<double>& s) const { s.output(s.input(0)); }
  void forward(Forward<double>& c) const {
    *in_place = c.input(0).data() == c.output(0).data();
    for (std::size_t i = 0; i < c.input(0).size(); ++i) c.output(0)[i] = c.input(0)[i] + 1;
  }
};

TEST_CASE("a chain of 100 equal layers needs three activations, the input's copy included") {
  for (const char* activation : {"identity", "relu", "gelu"}) {
    for (const bool separate : {false, true}) {
      const Graph<double> g;
      const auto x = g.input("x", {any, 16});
      auto y = x;
      for (int i = 0; i < 100; ++i) {
        y = separate ? nn::activate(nn::Linear<double>(16)(y), activation)
                     : nn::Linear<double>(16, {.activation = activation})(y);
      }
      randomize_weights(g, 1);
      const auto f = compile(g, {x}, {y});
      check_agreement(f, x, y, random_array({32, 16}));
      CHECK(f.memory_bytes() == 3 * sizeof(double) * 32 * 16);
    }
  }
}

TEST_CASE("a call allocates nothing once the largest batch has run") {
  const Graph<double> g;
  const auto x = g.input("x", {any, 8});
  const auto h = nn::tanh(nn::Linear<double>(24)(x));
  const auto y = nn::Linear<double>(8)(h * nn::mean(h, {0})) + nn::softmax(x);
  const auto f = compile(g, {x}, {y});
  check_agreement(f, x, y, random_array({512, 8}));
  for (const int batch : {37, 1, 512}) {
    const Array input = random_array({batch, 8}, batch);
    CHECK(allocations_in([&] { f(given(input)); }) == 0);
    check_agreement(f, x, y, input);
  }
}

TEST_CASE("what a refused call asked for takes no memory later") {
  const Graph<double> g;
  const auto x = g.input("x", {any});
  const nn::Lambda<double> greedy([](auto& c) { c.output(0)[0] = 1; }, {},
                                  [](Setup<double>& s) {
                                    s.output({});
                                    if (s.input(0)[0] == 2) s.scratch(1 << 20);
                                  });
  const auto f = compile(g, {x}, {greedy(x), nn::reshape(x, {1})});
  check_error([&] { f({1, 2}); }, {"Reshape"});
  CHECK(f(1).view(0)[0] == 1);
  CHECK(f.memory_bytes() < 1000);
}

TEST_CASE("of three sums that each want another's input, two run in place") {
  const Triangle t;
  CHECK(count_in(t.checked(), "in place") == 2);
  for (std::size_t first = 0; first < 3; ++first) {
    for (const std::size_t second : {(first + 1) % 3, (first + 2) % 3}) {
      CHECK(count_in(t.checked({.in_place = {t.sums[first], t.sums[second]}}), "in place") == 2);
    }
  }
}

TEST_CASE("demands that no order can meet are named") {
  const Triangle t;
  check_error([&] { t.checked({.in_place = t.sums}); },
              {"compile: Var 'c' (in_place[2]) cannot overwrite Var 'z', which Var 'b' "
               "(in_place[1]) also needs",
               "Var 'a' (in_place[0])"});

  const auto first = nn::exp(t.x).named("first");
  const auto second = nn::tanh(t.x).named("second");
  const auto both = first + second;
  check_error(
      [&] {
        compile(t.g, {t.u}, {both}, {.in_place = {first, second}});
      },
      {"Var 'second'", "cannot overwrite Var 'x', since Var 'first'"});
  check_error([&] { compile(t.g, {t.u}, {first * t.x}, {.in_place = {first}}); },
              {"Var 'first'", "Var 'x', which the output of Mul also needs"});
  check_error([&] { compile(t.g, {t.u}, {first}, {.keep = {t.x}, .in_place = {first}}); },
              {"Var 'first'", "nothing to overwrite"});
  check_error([&] { compile(t.g, {t.u}, {first}, {.in_place = {t.x}}); },
              {"Var 'x'", "nothing to overwrite"});
  check_error([&] { compile(t.g, {t.u}, {first}, {.in_place = {second}}); },
              {"Var 'second'", "does not compute it"});
}

TEST_CASE("no pass gets in the way of a demand") {
  const Graph<double> g;
  const auto x = g.input("x", {2});
  const std::vector<Var<double>> ys{nn::relu(nn::Linear<double>(2)(x)), nn::tanh(nn::exp(x)),
                                    nn::tanh(nn::exp(x)), nn::abs(nn::exp(g.constant({1, 2})))};
  CHECK(count_in(compile(g, {x}, ys, {.in_place = ys}), "in place") == 4);
}

TEST_CASE("a user's module goes in place only where nothing is lost") {
  const Graph<double> g;
  const auto x = g.input("x", {2});
  const auto h = x * 2;
  bool in_place = false;
  const Increment increment(in_place);
  const auto y = increment(h);
  const auto ran_in_place = [&](const std::vector<Var<double>>& outputs,
                                const CompileOptions<double>& options = {}) {
    const Results<double> results = compile(g, {x}, outputs, options)({1, 2});
    x.set({1, 2});
    const bool noted = in_place;
    for (const auto& list : {outputs, options.keep}) {
      for (const auto& var : list) CHECK(values_of(results.view(var)) == values_of(var.view()));
    }
    return noted;
  };
  CHECK(ran_in_place({y}));
  CHECK(ran_in_place({y, nn::sum(h)}));  // The sum is moved ahead.
  CHECK(!ran_in_place({y * h}));
  CHECK(!ran_in_place({y, h}));
  CHECK(!ran_in_place({y}, {.keep = {h}}));
  CHECK(!ran_in_place({increment(x)}));
  CHECK(!ran_in_place({increment(h, h)}));
  const auto delay = g.delay({2});
  delay.feed(h);
  CHECK(!ran_in_place({y, delay}));
  check_error([&] { compile(g, {x}, {y})(1).view(h); }, {"Mul", "neither an output"});
}

TEST_CASE("a step leaves an input alone that turns out to be broadcast") {
  const Graph<double> g;
  const auto x = g.input("x", {any});
  const auto y = g.input("y", {any});
  const auto sum = x * 2 + y;
  const auto f = compile(g, {x, y}, {sum});
  CHECK(values_of(f(1, Values(20, 3)).view(0)) == Values(20, 5));
  CHECK(values_of(f({1, 2}, Values{3, 4}).view(0)) == Values{5, 8});
  check_error(
      [&] {
        compile(g, {x, y}, {sum}, {.in_place = {sum}})(1, Values{3, 4});
      },
      {"Add", "one size, got [2] and [1]"});
}

TEST_CASE("a chain of 20,000 steps that all read one value compiles and runs") {
  const Graph<double> g;
  const auto x = g.input("x", {});
  const auto step = x * 2;
  auto y = x;
  for (int i = 0; i < 20'000; ++i) y = step + y;
  const auto f = compile(g, {x}, {y});
  CHECK(f(1).view(0)[0] == 40'001);
  CHECK(f.memory_bytes() <= 3 * 64);
}

TEST_CASE("regions that are in use at once never overlap") {
  struct Region {
    std::size_t bytes, first, last;
  };
  Random random(1);
  detail::Placement placement;
  for (int round = 0; round < 50; ++round) {
    placement.clear();
    std::vector<Region> regions;
    for (std::size_t i = 0; i < 40; ++i) {
      regions.push_back({1 + random.below(500), i / 2, i / 2 + random.below(6)});
      placement.add(regions[i].bytes, regions[i].first, regions[i].last);
    }
    const std::size_t size = placement.place();
    bool sound = true;
    for (std::size_t i = 0; i < regions.size(); ++i) {
      const std::size_t begin = placement.offset(i);
      const std::size_t end = begin + regions[i].bytes;
      sound = sound && begin % 64 == 0 && end <= size;
      for (std::size_t j = 0; j < i; ++j) {
        sound = sound && (regions[j].last < regions[i].first || end <= placement.offset(j) ||
                          placement.offset(j) + regions[j].bytes <= begin);
      }
    }
    CHECK(sound);
  }
}

}  // namespace
}  // namespace tickgraph::testing
