// Ten times the work may cost little more than ten times as much. Where quadratic work would
// allocate, the bytes show it. The other cases are of a size that such work could not finish.

#include <doctest/doctest.h>

#include <functional>
#include <vector>

#include "graph/access.hpp"
#include "graph/toys.hpp"
#include "support/allocations.hpp"
#include "support/errors.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/neurons/network.hpp"
#include "tickgraph/transform/cut.hpp"
#include "tickgraph/transform/edit.hpp"

namespace tickgraph::testing {
namespace {

using toys::Jitter;
using toys::Plus;
using toys::Scale;
using Vars = std::vector<Var<double>>;

/// One input, which is 2, and a list of Vars.
struct Grown {
  Grown() { x.set(2); }

  /// Adds Vars that each read the input, or else the one before.
  void fan(std::size_t count, const AnyModule<double>& module) {
    for (std::size_t i = 0; i < count; ++i) vars.push_back(g.apply(module, {x})[0]);
  }
  template <class M>
  void chain(std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) vars.push_back(M()(i == 0 ? x : vars.back()));
  }

  Graph<double> g;
  Var<double> x = g.input("x", {1});
  Vars vars;
};

using Stage = std::function<void(Grown&, std::size_t count)>;

void check_linear_bytes(const Stage& prepare, const Stage& work) {
  const auto bytes = [&](std::size_t count) {
    Grown grown;
    prepare(grown, count);
    return bytes_allocated_in([&] { work(grown, count); });
  };
  // A list that doubles may have just done so.
  CHECK(bytes(2000) < 15 * bytes(200));
}

void plain_chain(Grown& grown, std::size_t count) { grown.chain<Plus>(count); }

}  // namespace

TEST_CASE("edits reuse the places of the nodes that they remove") {
  Grown grown;
  const Var<double> first = Plus()(grown.x);
  Var<double> middle = Plus()(first.named("first"));
  const Var<double> gone = middle;
  const Var<double> end = Plus()(middle, middle);
  const Graph<double> copy = grown.g.clone();
  const auto& places = detail::engine_of(grown.g).nodes;
  for (int edit = 0; edit < 1000; ++edit) swap_module(middle, Scale());
  CHECK(places.size() == 4);
  for (int edit = 0; edit < 1000; ++edit) {
    const Var<double> fresh = Plus()(first, first);
    replace(std::exchange(middle, fresh), fresh);
    CHECK_THROWS_AS(swap_module(end, toys::SinCos()), Error);
  }
  CHECK(places.size() <= 10);
  CHECK(end.item() == 8);
  CHECK(grown.g.var("first") == first);
  CHECK(copy.var(end).item() == 4);
  check_error([&] { gone.view(); }, {"removed"});
}

TEST_CASE("an edit of one node costs the same in a graph of any size") {
  check_linear_bytes(plain_chain, [](Grown& grown, std::size_t /*count*/) {
    for (const Var<double>& var : grown.vars) swap_module(var, Scale());
  });
  check_linear_bytes(plain_chain, [](Grown& grown, std::size_t /*count*/) {
    for (const Var<double>& var : grown.vars) replace(var, Scale()(producer(var).inputs()[0]));
  });
  check_linear_bytes(plain_chain, [](Grown& grown, std::size_t count) {
    for (std::size_t i = count - 1; i-- > 1;) replace(grown.vars[i], grown.vars[i - 1]);
  });
}

TEST_CASE("a substitution costs little for each swap that is refused") {
  const Stage refuse_all = [](Grown& grown, std::size_t count) {
    const auto make = [](const Plus& /*old*/) { return nn::Linear<double>(2); };
    CHECK(substitute<Plus>(grown.g, make).skipped.size() == count);
  };
  const Stage fed_delays = [](Grown& grown, std::size_t count) {
    grown.fan(count, Plus());
    for (const Var<double>& var : grown.vars) grown.g.delay({1}).feed(var);
  };
  check_linear_bytes(fed_delays, refuse_all);
}

TEST_CASE("a graft costs the same however many came before") {
  for (const bool with_weights : {false, true}) {
    const Stage part = [&](Grown& grown, std::size_t /*count*/) {
      Scale()(grown.x);
      grown.vars = {
          (with_weights ? Scale()(grown.x) : Plus()(grown.x)).named("a long name for a Var")};
    };
    check_linear_bytes(part, [&](Grown& grown, std::size_t count) {
      Var<double> last;
      for (std::size_t i = 0; i < count; ++i)
        last = graft(grown.g, {grown.x}, grown.vars, {grown.x}).outputs[0];
      CHECK(last.name() == detail::join(count + (with_weights ? 1 : 0), ".a long name for a Var"));
    });
  }
}

TEST_CASE("a substitution passes over a twentieth of a million readers, beside as many delays") {
  constexpr std::size_t count = 50'000;
  Grown grown;
  grown.fan(count, Plus());
  for (const Var<double>& var : grown.vars) grown.g.delay({1}).feed(var);
  Scale shared;
  shared.gain.set({3});
  CHECK(substitute<Plus>(grown.g, [&](const Plus& /*old*/) { return shared; }).applied == count);
  grown.g.tick();
  for (const Var<double>& var : grown.vars) REQUIRE(consumers(var).at(0).outputs()[0].item() == 6);
}

TEST_CASE("a tenth of a million weights, delays and noise nodes are pruned, oldest first") {
  constexpr std::size_t count = 100'000 / 3;
  Grown grown;
  const Scale shared;
  for (std::size_t i = 0; i < count; ++i) {
    const Var<double> memory = grown.g.delay({1});
    grown.vars.push_back(Jitter()(Scale()(shared(Plus()(memory, grown.x)))));
    memory.feed(grown.vars.back());
  }
  const Var<double> total = Plus()(grown.vars);
  Edit together(grown.g);
  for (std::size_t i = 0; i < count / 2; ++i) together.replace(grown.vars[i], grown.x);
  together.commit();
  for (std::size_t i = count / 2; i < count; ++i) replace(grown.vars[i], Scale()(grown.x));
  CHECK(total.item() == 2 * count);
  CHECK(grown.g.weights().size() == count - count / 2);
  CHECK(grown.g.state().delays.empty());
}

TEST_CASE("half of a fifth of a million neurons are removed") {
  constexpr std::size_t count = 200'000;
  const neurons::Network net;
  std::vector<neurons::Unit> units{net.add_node({.initial = 1})};
  for (std::size_t i = 1; i <= count; ++i) {
    units.push_back(net.add_neuron({{units[0], static_cast<double>(i)}, {units[i - 1], 1}},
                                   {.activation = "none"}));
  }
  for (std::size_t index = 1; index <= count / 2; ++index) {
    net.remove(net.unit(index));
    REQUIRE(units[2 * index].index() == index);
  }
  net.tick();
  CHECK(net.connection_count() == count / 2);
  CHECK(units.back().value() == count);
}

}  // namespace tickgraph::testing
