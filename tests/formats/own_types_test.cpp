// Users' types whose names are those of built-ins, in files.

#include <algorithm>
#include <cmath>

#include "formats/archive.hpp"
#include "formats/model/format.hpp"
#include "formats/model/model.hpp"
#include "support/errors.hpp"
#include "tickgraph/nn/functions.hpp"

namespace tickgraph::testing {
namespace {

template <class Derived>
struct Tripling : Module<Derived> {
  void setup(Setup<>& s) const { s.output({}); }
  void forward(Forward<>& c) const { c.output(0)[0] = 3 * c.input(0)[0]; }
};

struct OwnSin : Tripling<OwnSin> {
  static constexpr auto type = "Sin";
};

struct OwnTanh : Tripling<OwnTanh> {
  static constexpr auto type = "Tanh";
};

struct OwnScan : Tripling<OwnScan> {
  static constexpr auto type = "Scan";
};

struct OwnPrefixed : Tripling<OwnPrefixed> {
  static constexpr auto type = "tg.Sin";
};

nn::Registry<> own_types() {
  nn::Registry registry;
  registry.add<OwnSin>();
  registry.add<OwnTanh>();
  registry.add<OwnScan>();
  return registry;
}

}  // namespace

TEST_CASE("one file holds built-ins and users' types of the same names") {
  const Graph g;
  const auto x = g.constant(0.5);
  nn::sin(x).named("our sin");
  nn::tanh(x).named("our tanh");
  OwnSin()(x).named("own sin");
  OwnTanh()(x).named("own tanh");
  OwnScan()(x).named("own scan");
  const formats::Archive archive = formats::model::archive_of(g, own_types());
  for (const char* type : {"tg.Sin", "Tanh", "Sin", "user.Tanh", "user.Scan"}) {
    CHECK_MESSAGE(formats::model::unseal(archive).find(detail::join("\"type\":\"", type, '"')) !=
                      std::string::npos,
                  type);
  }
  const Graph loaded = formats::model::graph_of(archive, own_types(), {});
  CHECK(loaded.var("our sin").item() == doctest::Approx(std::sin(0.5)));
  CHECK(loaded.var("our tanh").item() == doctest::Approx(std::tanh(0.5)));
  for (const char* name : {"own sin", "own tanh", "own scan"})
    CHECK(loaded.var(name).item() == 1.5);
}

TEST_CASE("a file with a user's type never gets the built-in of that name") {
  for (const AnyModule<>& module : {AnyModule<>(OwnSin()), AnyModule<>(OwnTanh())}) {
    const Graph g;
    g.apply(module, {g.constant(1)});
    const formats::Archive archive = formats::model::archive_of(g, own_types());
    check_error([&] { formats::model::graph_of(archive, nn::Registry(), {}); },
                {"no module of type", "add it to a Registry"});
    check_error([&] { formats::model::archive_of(g, nn::Registry()); },
                {"another class of its type"});
  }
}

TEST_CASE("a built-in is not saved under a name that would load as a user's type") {
  nn::Registry registry;
  registry.add<OwnPrefixed>();
  const Graph g;
  nn::sin(g.constant(1));
  check_error([&] { formats::model::archive_of(g, registry); }, {"'tg.Sin'", "name of another"});
}

}  // namespace tickgraph::testing
