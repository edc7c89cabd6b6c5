#include <algorithm>
#include <map>
#include <set>

#include "tickgraph/optim/rules.hpp"
#include "tickgraph/transform/check.hpp"
#include "tickgraph/transform/observer.hpp"
#include "transform/editing.hpp"

using namespace tickgraph;
using namespace tickgraph::toys;

namespace {

std::string types(const std::vector<Node<double>>& nodes) {
  std::string text;
  for (const auto& node : nodes) text += detail::join(text.empty() ? "" : " ", node.type());
  return text;
}

struct Diary : Observer<double> {
  using Observer::Observer;

  void review(const Change<double>& /*change*/) override {
    if (refuses) throw Error("not today");
  }
  void changed(const Change<double>& change) override {
    text += detail::join('+', types(change.added), " ~", types(change.rewired), " -",
                         types(change.pruned), ';');
  }

  bool refuses = false;
  std::string text;
};

}  // namespace

TEST_CASE_FIXTURE(WithInput, "a Var knows its producer and its consumers") {
  const auto [sine, cosine] = SinCos()(x);
  const auto sum = Plus()(sine, sine);
  const auto h = g.delay({1});
  h.feed(sine);
  CHECK(producer(cosine) == producer(sine));
  CHECK(producer(cosine).outputs() == std::vector{sine, cosine});
  CHECK(producer(h).inputs() == std::vector{sine});
  CHECK(producer(sum).module().as<Plus>() != nullptr);
  CHECK(types(consumers(sine)) == "Plus delay");
  CHECK(consumers(cosine).empty());
  CHECK(types(nodes(g)) == "input SinCos Plus delay");
}

TEST_CASE_FIXTURE(WithTwoInputs, "replace rewires, prunes, and makes only the downstream stale") {
  const auto trunk = Scale().named("trunk")(x);
  const auto old = Scale().named("old")(Hook()(trunk)).named("head");
  const auto e = Plus()(old, y);
  const auto h = g.delay({1});
  h.feed(old);
  const auto aside = Plus()(y);
  const auto fresh = Plus()(trunk, trunk);
  g.update();
  replace(old, fresh);
  CHECK(aside.valid());
  CHECK(runs(e) == 1);
  CHECK(e.item() == 7);
  g.tick();
  CHECK(h.item() == 4);
  CHECK(g.var("head") == fresh);
  CHECK(types(nodes(g)) == "input input Scale Plus Plus delay Plus");
  CHECK(g.weights().size() == 1);
  CHECK(g.clone().var(e).item() == 7);
  check_error([&] { old.view(); }, {"removed"});
}

TEST_CASE_FIXTURE(WithInput, "a loop that served only the replaced Var goes; a named Var stays") {
  const auto kept = Plus()(x).named("kept");
  const auto h = g.delay({1});
  const auto old = Scale()(Plus()(h, kept));
  h.feed(old);
  const auto e = Plus()(old);
  replace(old, x);
  CHECK(types(nodes(g)) == "input Plus Plus");
  CHECK(e.item() == kept.item());
}

TEST_CASE_FIXTURE(WithInput, "a trained head is replaced once its optimizer is gone") {
  const Linear trunk(3, {.name = "trunk"});
  const auto features = trunk(x);
  const auto head = Linear(2, {.name = "head"})(features);
  const auto out = Plus()(head, head).named("out");
  {
    optim::SGD sgd(g.flatten());
    g.backward(out, 1);
    sgd.step();
    check_error([&] { swap_module(head, Linear(2)); }, {"flat vector"});
    check_error([&] { replace(head, features); }, {"'head.weight'", "flat vector"});
  }
  const Numbers trained = list(trunk.weight().view());
  swap_module(head, Linear(5));
  CHECK(out.shape() == Shape{5});
  CHECK(g.parameter("head.weight").shape() == Shape{3, 5});
  replace(head, Linear(4, {.name = "newer"})(features));
  optim::SGD sgd(g.flatten());
  CHECK(g.flatten().size() == 6 + 16);
  CHECK(list(trunk.weight().view()) == trained);
  g.backward(g.var("out"), 1);
  sgd.step();
  CHECK(list(trunk.weight().view()) != trained);
}

TEST_CASE_FIXTURE(WithInput, "a rejected edit leaves the graph as it was") {
  const auto a = Linear(2, {.name = "a"})(x);
  const auto b = Plus()(a);
  const auto c = Linear(1, {.name = "c"})(b);
  const auto h = g.delay({1}, 0, {.name = "h"});
  h.feed(c);
  g.update();
  const std::string before = printed();
  const Linear wider(3);
  check_error([&] { replace(a, b); }, {"Plus", "itself"});
  check_error([&] { replace(a, c); }, {"cycle"});
  check_error([&] { swap_module(a, wider); }, {"Linear 'c'", "[3]"});
  check_error([&] { swap_module(c, wider); }, {"delay 'h'", "[3]"});
  check_error([&] { swap_module(b, SinCos()); }, {"SinCos", "outputs"});
  check_error([&] { swap_module(x, Plus()); }, {"input 'x'", "no module"});
  check_error([&] { replace(a, WithInput().x); }, {"two graphs"});
  check_error([&] { Edit(g).swap_module(b, Scale()).swap_module(a, wider).commit(); }, {"'c'"});
  CHECK(printed() == before);
  CHECK_FALSE(wider.weight().ready());
  CHECK(g.parameter("a.weight").shape() == Shape{1, 2});

  Edit(g).swap_module(a, wider).swap_module(c, Linear(1)).commit();
  CHECK(b.view().shape() == Shape{3});
}

TEST_CASE_FIXTURE(WithTwoInputs, "the changes of one edit take effect together") {
  const auto ratio = x / y;
  Edit(g).replace(x, y).replace(y, x).commit();
  CHECK(ratio.item() == 1.5);
}

TEST_CASE_FIXTURE(WithInput, "a cycle through a delay is allowed") {
  const auto sum = x + 1;
  const auto h = g.delay({1});
  h.feed(sum);
  replace(x, h);
  g.tick();
  g.tick();
  CHECK(sum.item() == 3);
}

TEST_CASE_FIXTURE(WithInput, "an observer hears of every change, and can veto each") {
  Diary diary(g);
  const auto h = g.delay({1});
  const auto a = Plus()(x, Numbers{1});
  const auto b = Scale()(a);
  h.feed(b);
  swap_module(b, Hook());
  diary.refuses = true;
  const std::string before = printed();
  check_error([&] { Scale()(x); }, {"not today"});
  check_error([&] { h.feed(x); }, {"not today"});
  check_error([&] { replace(a, x); }, {"not today"});
  CHECK(printed() == before);
  diary.refuses = false;
  replace(a, x);
  CHECK(diary.text ==
        "+delay ~ -;+constant Plus ~ -;+Scale ~ -;+ ~delay -;+ ~Hook -;+ ~Hook -constant Plus;");
}

TEST_CASE_FIXTURE(WithInput, "substitute swaps what fits and reports the rest") {
  const auto first = Plus()(x);
  const auto refused = Plus()(first, x);
  const auto last = Plus()(refused);
  const auto report = substitute<Plus>(g, [](const Plus& /*old*/) {
    return Linear(1, {.weight_initializer = "ones", .bias_initializer = "ones"});
  });
  CHECK(report.applied == 2);
  REQUIRE(report.skipped.size() == 1);
  CHECK(report.skipped[0].node == producer(refused));
  CHECK(report.skipped[0].reason.find("number of inputs") != std::string::npos);
  CHECK(last.item() == 6);
}

TEST_CASE_FIXTURE(WithTwoInputs, "check lists what looks like a slip") {
  const auto loss = Scale()(x);
  const auto h = g.delay({1}, 0, {.name = "h"});
  const auto stray = Scale().named("stray")(h);
  std::ostringstream out;
  out << check(g, loss);
  CHECK(out.str() ==
        "input 'y' is not used\n"
        "nothing reads the output of Scale 'stray'\n"
        "nothing feeds delay 'h'\n"
        "the loss does not reach parameter 'stray.gain'\n");
  h.feed(y);
  CHECK(check(g, loss + stray).empty());
}

namespace {

/// Models each Var as the sum of two others, or as a gain times the first of them.
struct Wires {
  std::vector<std::vector<std::size_t>> reads{2};
  std::vector<double> gains = std::vector<double>(14, 1);

  double value(std::size_t i) const {
    if (reads[i].empty()) return 2.0 + static_cast<double>(i);
    return gains[i] == 1 ? value(reads[i][0]) + value(reads[i][1]) : gains[i] * value(reads[i][0]);
  }
  bool depends(std::size_t i, std::size_t on) const {
    return i == on || std::ranges::any_of(reads[i], [&](auto j) { return depends(j, on); });
  }
  void check(const std::vector<Var<double>>& vars) const {
    for (std::size_t i = 0; i < vars.size(); ++i) {
      if (vars[i]) REQUIRE((vars[i].valid() && vars[i].item() == value(i)));
    }
  }
};

}  // namespace

TEST_CASE("random edits give the values of the new wiring, or change nothing") {
  for (int seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const WithTwoInputs model;
    std::vector<Var<double>> vars{model.x, model.y};
    Wires wires;
    auto& [reads, gains] = wires;
    for (std::size_t i = 2; i < gains.size(); ++i) {
      reads.push_back({random.below(i), random.below(i)});
      vars.push_back(Plus()(vars[reads[i][0]], vars[reads[i][1]]).named(std::to_string(i)));
    }
    for (int step = 0; step < 8; ++step) {
      const std::size_t old = random.below(vars.size());
      const std::size_t other = random.below(vars.size());
      if (!vars[old] || !vars[other] || old == other) continue;
      const std::string before = model.printed();
      if (wires.depends(other, old)) {
        CHECK_THROWS_AS(replace(vars[old], vars[other]), Error);
        REQUIRE(model.printed() == before);
      } else if (step % 3 == 0 && old >= 2) {
        const Scale scale;
        scale.gain.set({gains[old] = 2.0 + step});
        swap_module(vars[old], scale);
      } else {
        replace(vars[old], vars[other]);
        for (auto& list : reads) std::ranges::replace(list, old, other);
        if (old >= 2) vars[old] = {};
      }
      if (step % 2 == 0) continue;
      model.g.update();
      wires.check(vars);
    }
  }
}

namespace {

/// The wiring of a graph by its Vars' places in a list, and what an edit must make of it.
struct NaiveWiring {
  using Map = std::map<std::size_t, std::size_t>;
  using Set = std::set<std::size_t>;

  std::map<std::size_t, std::vector<std::size_t>> reads;
  Set delays;
  Set anchors;

  static std::size_t through(const Map& map, std::size_t i) {
    return map.contains(i) ? map.at(i) : i;
  }

  Set upstream(Set found, const Map& map, bool through_delays = true) const {
    for (std::size_t before = 0; found.size() != std::exchange(before, found.size());) {
      for (const std::size_t i : Set(found)) {
        if (!through_delays && delays.contains(i)) continue;
        for (const std::size_t read : reads.at(i)) found.insert(through(map, read));
      }
    }
    return found;
  }

  /// False, with no change, if there would be a cycle.
  bool replace(const Map& map) {
    Set replaced;
    Set roots;
    for (const auto& [old, replacement] : map) {
      replaced.insert(old);
      roots.insert(replacement);
    }
    const Set at_risk = upstream(replaced, {});
    for (const auto& [i, own] : reads) {
      const bool anchored = i == 0 || (anchors.contains(i) && !map.contains(i));
      if (anchored || !at_risk.contains(i)) roots.insert(i);
    }
    NaiveWiring next{{}, delays, anchors};
    for (const std::size_t i : upstream(roots, map)) {
      next.reads[i] = reads.at(i);
      for (std::size_t& read : next.reads[i]) read = through(map, read);
    }
    for (const auto& [i, own] : next.reads) {
      if (!delays.contains(i) && next.upstream({own.begin(), own.end()}, {}, false).contains(i))
        return false;
    }
    for (const auto& [old, replacement] : map) {
      if (anchors.contains(old) && !next.reads.contains(old)) next.anchors.insert(replacement);
    }
    *this = next;
    return true;
  }
};

/// A random graph of sums and delays, beside its naive wiring.
struct EditedAtRandom : WithInput {
  explicit EditedAtRandom(Seed seed) : random(seed) {}

  std::size_t pick() {
    const auto place = static_cast<std::ptrdiff_t>(random.below(naive.reads.size()));
    return std::next(naive.reads.begin(), place)->first;
  }

  void add_node() {
    const std::size_t a = pick();
    const std::size_t b = pick();
    if (random.below(5) == 0) {
      naive.reads[vars.size()] = {a};
      naive.delays.insert(vars.size());
      vars.push_back(g.delay({1}, 1));
      vars.back().feed(vars[a]);
    } else {
      naive.reads[vars.size()] = {a, b};
      vars.push_back(Plus()(vars[a], vars[b]));
    }
    if (random.below(8) != 0) return;
    naive.anchors.insert(vars.size() - 1);
    vars.back().named(std::to_string(vars.size()));
  }

  void make_edit() {
    NaiveWiring::Map map;
    for (std::size_t left = 1 + random.below(3); left > 0; --left) map.insert({pick(), pick()});
    std::erase_if(map, [](const auto& pair) { return pair.first == pair.second; });
    Edit edit(g);
    for (const auto& [old, replacement] : map) edit.replace(vars[old], vars[replacement]);
    if (const auto& var = vars[pick()]; producer(var).module()) edit.swap_module(var, Plus());
    naive.replace(map) ? edit.commit() : check_error([&] { edit.commit(); }, {"cycle"});
  }

  void compare() const {
    REQUIRE(nodes(g).size() == naive.reads.size());
    g.update();
    for (const auto& [i, reads] : naive.reads) {
      std::vector<Var<double>> inputs;
      for (const std::size_t read : reads) inputs.push_back(vars[read]);
      REQUIRE((vars[i].valid() && producer(vars[i]).inputs() == inputs));
      if (reads.size() == 2) REQUIRE(vars[i].item() == inputs[0].item() + inputs[1].item());
    }
  }

  Random random;
  std::vector<Var<double>> vars{x};
  NaiveWiring naive{.reads = {{0, {}}}, .delays = {}, .anchors = {}};
};

}  // namespace

TEST_CASE("edits of graphs with loops prune and refuse as a search of the whole would") {
  for (int seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    EditedAtRandom model(seed);
    for (int step = 0; step < 60; ++step) {
      while (model.naive.reads.size() < 12) model.add_node();
      model.make_edit();
      model.compare();
    }
  }
}

TEST_CASE_FIXTURE(WithInput, "shapes follow through nodes that many edits put in one place") {
  const auto first = Plus()(x).named("first");
  auto slot = Plus()(first);
  const auto end = Plus()(slot, slot);
  for (int i = 0; i < 80; ++i) {
    const auto inserted = Plus()(first);
    replace(slot, Plus()(inserted));
    slot = inserted;
  }
  swap_module(first, Linear(3));
  CHECK(end.view().shape() == Shape{3});
  check_error([&] { replace(slot, end); }, {"cycle"});
}

TEST_CASE_FIXTURE(WithInput, "a number that an edit frees names the next unnamed module") {
  std::vector<Var<double>> scaled(4);
  for (auto& var : scaled) var = Scale()(x);
  Edit(g).replace(scaled[2], x).replace(scaled[0], x).commit();
  for (const char* name : {"0", "2", "4"}) CHECK(producer(Scale()(x)).module().name() == name);
}
