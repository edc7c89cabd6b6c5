#include "formats/model/model.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <limits>

#include "formats/model/format.hpp"
#include "formats/sample_models.hpp"
#include "formats/support.hpp"
#include "formats/text/encoding.hpp"
#include "modules/table/derived_rig.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/conv.hpp"
#include "tickgraph/modules/lambda.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/scan.hpp"
#include "tickgraph/transform/edit.hpp"
#include "tickgraph/transform/streaming.hpp"

namespace tickgraph::testing {
namespace {

using formats::Archive;
using formats::NamedArray;
using formats::model::archive_of;

template <class T>
Graph<T> reloaded(const Graph<T>& graph, const nn::Registry<T>& registry = {}) {
  return formats::model::graph_of(archive_of(graph, registry), registry, {});
}

template <class Handle>
Numbers values_of(const Handle& handle) {
  return copy_of(handle.view()).values;
}

/// Loads a model with these nodes and a right checksum. The array "a" is {1}.
Graph<> load_nodes(const std::string& nodes, const ReadLimits& limits = {}) {
  Archive archive;
  if (nodes.find("\"a\"") != std::string::npos) {
    archive.arrays.push_back(NamedArray::of<float>("a", {1}, std::vector{1.0F}));
  }
  formats::model::seal(archive, R"({"nodes":[)" + nodes + "]}");
  return formats::model::graph_of<float>(archive, {}, limits);
}

/// An input, then a module with these members.
std::string on_input(const std::string& members, const std::string& shape = "[1,1,1]") {
  return R"({"kind":"input","outputs":[{}],"shape":)" + shape +
         R"(},{"kind":"module","inputs":[[0,0]],"outputs":[{"name":"y"}],)" + members + "}";
}

struct Scale : Module<Scale> {
  static constexpr auto type = "Scale";
  Parameter<> gain;

  void parameters(auto&& visit) { visit("gain", gain); }
  void setup(Setup<>& s) const {
    s.parameter(gain, {}, "ones");
    s.output({});
  }
  void forward(Forward<>& c) const { c.output(0)[0] = c.value(gain)[0] * c.input(0)[0]; }
};

struct Secretive : Scale {
  float hidden = 0;
};

struct Tagged : Module<Tagged> {
  static constexpr auto type = "Tagged";
  std::string text;
  std::vector<double> reals;
  std::int64_t whole = 0;

  void settings(auto&& visit) {
    visit("text", text);
    visit("reals", reals);
    visit("whole", whole);
  }
  void setup(Setup<>& s) const { s.output({}); }
  void forward(Forward<>& c) const { c.output(0)[0] = 0; }
};

}  // namespace

TEST_CASE_TEMPLATE("every module comes back with the same outputs", T, float, double) {
  const nn::Registry<T> registry;
  for_each_row([&](const Row& row) {
    Rig<T> rig(row);
    if (holds_function(rig.module)) {
      check_error([&] { archive_of(rig.graph, registry); }, {"'tested'"});
      return;
    }
    const Graph<T> loaded = reloaded(rig.graph, registry);
    CHECK(archive_of(loaded, registry) == archive_of(rig.graph, registry));
    loaded.set_training(row.training);
    for (std::size_t i = 0; i < rig.inputs.size(); ++i) {
      loaded.var(detail::join("input", i)).set(rig.inputs[i].view());
    }
    for (std::size_t i = 0; i < rig.outputs.size(); ++i) {
      const Array output = copy_of(loaded.var(detail::join("output", i)).view());
      check_close("output", output, copy_of(rig.outputs[i].view()), 0);
    }
  });
}

TEST_CASE("every module's derivatives come back, and still refuse an edit") {
  const nn::Registry<double> registry;
  for_each_row([&](const Row& row) {
    DerivedRig<double> rig(row);
    if (rig.variables.empty() || holds_function(rig.module)) return;
    rig.set_directions();
    const Var<double> slope = rig.along(grad(rig.root, rig.variables));
    const Var<double> second = jacobian(slope, rig.variables.back()).named("second");
    const Graph<double> loaded = reloaded(rig.graph, registry);
    CHECK(archive_of(loaded, registry) == archive_of(rig.graph, registry));
    loaded.set_training(row.training);
    for (const auto& inputs : {rig.inputs, rig.directions}) {
      for (const Var<double>& input : inputs) loaded.var(input.name()).set(input.view());
    }
    check_close("second", copy_of(loaded.var("second").view()), copy_of(second.view()), 0);
    check_error([&] { replace(loaded.var("output0"), loaded.constant(0)); }, {"derivative untrue"});
  });
}

TEST_CASE("a stream comes back in the middle of its signal, and a loaded Scan streams") {
  const Graph g;
  const auto x = g.input("x", {any, any, 1});
  const Graph body = g.child();
  const auto step = body.input("step", {any, 2});
  nn::Scan(step, nn::GRU(1)(step))(nn::Conv1d(2, 3, {.dilation = 3})(x)).named("y");
  const nn::Registry registry;
  const Graph model = reloaded(g, registry);
  const auto s = streaming(model, {model.var("x")}, {model.var("y")});
  const auto play = [](const Graph<>& graph) {
    graph.var("x").set(std::vector<float>{1, 2, 3, 4}, {2, 2, 1});
    const auto y = graph.var("y").view();
    std::vector<float> values(y.begin(), y.end());
    graph.tick();
    return values;
  };
  s.reset(2);
  play(s);
  const Graph loaded = reloaded<float>(s, registry);
  for (int block = 0; block < 5; ++block) CHECK(play(loaded) == play(s));
  CHECK(play(loaded)[0] != 0);
}

TEST_CASE("the file of version 1 with every module still loads, and gives its results") {
  const Archive expected = formats::read_archive(fixture("version_1_results.safetensors"));
  const Archive results = results_of(load(fixture("version_1.safetensors")));
  REQUIRE(results.arrays.size() == expected.arrays.size());
  for (std::size_t i = 0; i < results.arrays.size(); ++i) {
    const NamedArray& ours = results.arrays[i];
    const NamedArray& then = expected.arrays[i];
    CHECK(ours.name == then.name);
    check_close(then.name, Array{ours.shape, ours.values<double>()},
                Array{then.shape, then.values<double>()}, tolerance<float>);
  }
}

TEST_CASE("a loaded model is the saved one: bytes, results, seeds, flags and order") {
  const Folder folder;
  const Graph g = every_module();
  save(g, folder / "first");
  save(every_module(), folder / "again");
  const Graph loaded = load(folder / "first");
  save(loaded, folder / "loaded");
  CHECK((content_of(folder / "again") == content_of(folder / "first")));
  CHECK((content_of(folder / "loaded") == content_of(folder / "first")));
  CHECK(results_of(loaded) == results_of(g));
  CHECK(loaded.parameter("1.bias").frozen());
  CHECK(std::ranges::equal(loaded.flatten().values(), g.flatten().values()));

  const auto next_start = [](const Graph<>& graph) {
    for (const auto& [name, weight] : graph.weights()) weight.initialize();
    graph.reset();
    const Graph child = graph.child();
    return std::pair(results_of(graph), values_of(nn::Linear(2)(child.constant({1, 2}))));
  };
  CHECK(next_start(loaded) == next_start(g));
}

TEST_CASE("a model loads from memory, and does not keep the bytes") {
  const Folder folder;
  const Graph<> g;
  (g.parameter("w", {2, 3}) * g.input("x", {2})).named("y");
  save(g, folder / "model");
  std::string bytes = content_of(folder / "model");
  const auto loaded = load<double>(std::as_bytes(std::span(bytes)));
  check_error([&] { load(std::as_bytes(std::span(bytes)).first(bytes.size() - 1)); },
              {"in memory", "cut short"});
  std::ranges::fill(bytes, '\0');
  loaded.var("x").set({5, 7});
  CHECK(loaded.var("y").view()[1] == 21);
}

TEST_CASE("UTF-8 has each character in its shortest form, and no surrogate") {
  for (const char* text : {"", "a\x7F", "\xC2\x80", "\xDF\xBF", "\xE0\xA0\x80", "\xED\x9F\xBF",
                           "\xEE\x80\x80", "\xF0\x90\x80\x80", "\xF4\x8F\xBF\xBF"}) {
    CHECK(formats::text::is_utf8(text));
  }
  for (const char* text : {"\x80", "\xC1\xBF", "\xC2", "\xC2z", "\xE0\x9F\xBF", "\xED\xA0\x80",
                           "\xED\xBF\xBF", "\xF0\x8F\xBF\xBF", "\xF4\x90\x80\x80", "\xFF"}) {
    CHECK(!formats::text::is_utf8(text));
  }
}

TEST_CASE("a float model loads as double") {
  const Graph g = twin();
  const auto wide = formats::model::graph_of<double>(archive_of(g, {}), {}, {});
  CHECK(values_of(wide.parameter("head.weight")) == values_of(g.parameter("head.weight")));
}

TEST_CASE("a trained batch norm gives the same bits, and has 2C entries in the flat vector") {
  const Graph g;
  const auto x = g.input("x", {any, 3});
  const auto y = nn::BatchNorm({.momentum = 0.5})(x).named("y");
  g.set_training(true);
  x.set({{1, 2, 3}, {7, -1, 4}});
  g.update();
  const Graph loaded = reloaded(g);
  CHECK(!loaded.training());
  g.set_training(false);
  loaded.var("x").set(x.view());
  CHECK(values_of(loaded.var("y")) == values_of(y));
  CHECK(y.view()[0] < 0);
  CHECK(loaded.flatten().size() == 6);
}

TEST_CASE("a tie holds in a loaded model, also into a Scan, and is stored once") {
  const Graph g;
  const nn::Linear outer(2, {.name = "outer", .bias = false});
  const nn::Linear inner(2, {.name = "inner", .bias = false});
  const auto x = outer(g.input("x", {any, any, 2}));
  inner.tie_weight(outer.weight());
  const auto step = g.child().input("step", {any, 2});
  nn::Scan(step, inner(step), {.name = "scan"})(x);
  CHECK(archive_of(g, {}).arrays.size() == 1);
  const Graph loaded = reloaded(g);
  CHECK(loaded.parameter("outer.weight") == loaded.parameter("scan.inner.weight"));
  CHECK(loaded.parameter("outer.weight") != outer.weight());
}

TEST_CASE("a user's module is saved and loaded through a registry") {
  const Folder folder;
  const Graph g;
  const Scale scale;
  scale(g.constant(2)).named("y");
  scale.gain.set(3);
  nn::Registry registry;
  registry.add<Scale>();
  save(g, folder / "model", registry);
  CHECK(load(folder / "model", registry).var("y").item() == 6);
  check_error([&] { load(folder / "model"); }, {"model: node 1", "type 'Scale'", "Registry"});
}

TEST_CASE("settings keep their text, their infinities and their last bit") {
  using Limits = std::numeric_limits<double>;
  Tagged tagged;
  tagged.text = "\"größe\"\\\n";
  tagged.reals = {Limits::infinity(),   -Limits::infinity(), Limits::quiet_NaN(),   -0.0, 1.0 / 3,
                  Limits::denorm_min(), Limits::max(),       12345678901234567890.0};
  tagged.whole = std::numeric_limits<std::int64_t>::min();
  const Graph g;
  g.apply(tagged)[0].named(tagged.text);
  nn::Registry registry;
  registry.add<Tagged>();
  const Archive archive = archive_of(reloaded(g, registry), registry);
  CHECK(archive == archive_of(g, registry));
  CHECK(formats::model::unseal(archive).find(R"([{"real":"inf"},{"real":"-inf"},{"real":"nan"},)"
                                             "-0.0,0.3333333333333333,5e-324") !=
        std::string::npos);
}

TEST_CASE("what cannot be saved is named before anything is written") {
  const Folder folder;
  const auto refused = [&]<class Known = Scale>(const AnyModule<>& module, const char* reason) {
    nn::Registry registry;
    registry.add<Known>();
    const Graph g;
    g.apply(module, {g.constant({1})});
    check_error([&] { save(g, folder / "model", registry); }, {"cannot save", reason});
  };
  refused(nn::Lambda<>([](auto&) {}).named("mine"),
          "Lambda 'mine': its type is not in the registry");
  refused(Secretive(), "Scale '0': the registry has another class");
  refused.operator()<Secretive>(Secretive(), "Scale '0': it has members besides its weights");
  refused(nn::Linear(1, {.name = "\xFF"}), "UTF-8");
  refused(nn::Linear(1, {.name = std::string(2000, 'x')}), "at most 1024 bytes");
  refused(nn::Linear(1, {.name = "__node__"}), "must not start with");
  CHECK(folder.files() == 0);
}

TEST_CASE("a model file that is cut short or has one wrong bit is refused") {
  const Folder folder;
  const Graph g;
  nn::Linear(2)(g.delay({1}, 3));
  save(g, folder / "model");
  const std::string whole = content_of(folder / "model");
  const nn::Registry registry;
  const auto read = [&](std::string_view bytes) {
    formats::MemorySource source(bytes);
    return formats::model::graph_of(formats::read_archive(source), registry, {});
  };
  CHECK(read(whole).weights().size() == 2);
  for (std::size_t i = 0; i < whole.size(); ++i) {
    CAPTURE(i);
    CHECK_THROWS_AS(read(whole.substr(0, i)), Error);
    std::string damaged = whole;
    damaged[i] = static_cast<char>(damaged[i] ^ (1 << (i % 8)));
    CHECK_THROWS_AS(read(damaged), Error);
  }
}

TEST_CASE("a newer version is refused by number, and other files with advice") {
  Archive archive = archive_of(Graph(), {});
  archive.metadata["tickgraph.version"] = "2";
  check_error([&] { formats::model::graph_of<float>(archive, {}, {}); },
              {"version 1", "version '2'"});
  check_error([] { load(fixture("mixed.safetensors")); }, {"mixed.safetensors", "load_weights"});
  check_error([] { load(fixture("zip.pt")); }, {"pickle"});
}

TEST_CASE("a graph that makes no sense is refused with its fault") {
  const std::string constant = R"({"kind":"constant","value":"a","outputs":[{}]})";
  const std::string linear = R"("type":"Linear","settings":{"bias":false,"units":1000000000000})";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"3", "'nodes' must be an object, got '3'"},
      {R"({"kind":"loop"})", "node 0: 'kind' must be one of input, constant"},
      {R"({"kind":"input","shape":[-2],"outputs":[{}]})", "'shape' must be a whole number"},
      {R"({"kind":"input","shape":[],"outputs":[]})", "'outputs' must be a list of one"},
      {R"({"kind":"input","shape":[],"outputs":[{"color":1}]})", "got 'color'"},
      {R"({"kind":"module","type":"Tanh","inputs":[[0,0]],"outputs":[{}]})", "[node, output]"},
      {constant + R"(,{"kind":"module","type":"Tanh","inputs":[[0,1]],"outputs":[{}]})", "'[0,1]'"},
      {constant + R"(,{"kind":"module","type":"Tanh","inputs":[[0,0]],"outputs":[]})", "outputs"},
      {constant + ',' + constant, "node 1: the array 'a' is missing, or is used twice"},
      {R"({"kind":"input","shape":[],"outputs":[{"name":"a"}]})", "no node uses the array 'a'"},
      {R"({"kind":"delay","shape":[1000000000000],"initial":"a","outputs":[{}]})", "initial value"},
      {R"({"kind":"delay","shape":[1],"initial":"a","steps":1000000000000,"outputs":[{}]})",
       "limits.decompressed_bytes"},
      {on_input(linear), "Linear: the file lacks its weight 'weight'"},
      {on_input(linear + R"(,"weights":{"weight":"a"})"), "has shape [1]"},
      {on_input(R"("type":"Tanh","weights":{"gain":"a"})"), "it has no weight 'gain'"},
      {on_input(R"("type":"BatchNorm","weights":{"scale":"a","offset":"a","running_mean":"a"})"),
       "both a parameter and a statistic"},
      {on_input(R"("type":"Scan","body":{"nodes":[]})"), "at least one output"},
  };
  for (const auto& fault : cases) check_error([&] { load_nodes(fault.first); }, {fault.second});

  std::string nested = on_input(R"("type":"Tanh")");
  for (int depth = 0; depth < 9; ++depth) {
    nested = on_input(R"("type":"Scan","body":{"nodes":[)" + nested + "]}");
  }
  check_error([&] { load_nodes(nested); }, {"at most 8 Scans"});
  check_error([&] { load_nodes(nested, {.nesting = 4}); }, {"limits.nesting"});
}

TEST_CASE("loading sets no memory aside for the values of nodes") {
  for (const char* module : {R"("type":"Pad1d","settings":{"padding":[0,0]})",
                             R"("type":"Upsample1d","settings":{"factor":1})"}) {
    const Graph g = load_nodes(on_input(module, "[1000,1000000000,1]"));
    CHECK(g.var("y").shape() == Shape{1000, 1'000'000'000, 1});
  }
}

}  // namespace tickgraph::testing
