#include "tickgraph/formats/weights.hpp"

#include <doctest/doctest.h>

#include <algorithm>

#include "formats/sample_models.hpp"
#include "formats/support.hpp"
#include "modules/table/array.hpp"
#include "support/allocations.hpp"
#include "tickgraph/formats/model.hpp"
#include "tickgraph/modules/embedding.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/scan.hpp"
#include "tickgraph/nn/sequential.hpp"

namespace tickgraph::testing {
namespace {

using formats::Archive;
using formats::NamedArray;
constexpr WeightLayout pytorch = WeightLayout::pytorch;
constexpr WeightLayout keras = WeightLayout::keras;

template <class Model>
std::vector<Numbers> values_in(const Model& model) {
  std::vector<Numbers> values;
  for (const auto& [name, weight] : model.weights())
    values.push_back(copy_of(weight.view()).values);
  return values;
}

NamedArray array(const std::string& name, const Shape& shape, const Numbers& values) {
  return NamedArray::of<double>(name, shape, values);
}

Words names_in(const std::filesystem::path& path) {
  Words names;
  for (const NamedArray& stored : formats::read_archive(path).arrays) names.push_back(stored.name);
  return names;
}

/// x, then Linear layers of two units with these names.
Graph<> stack(const Words& names, Seed seed = 0) {
  const Graph g({.seed = seed});
  auto x = g.input("x", {2});
  for (const std::string& name : names) x = nn::Linear(2, {.name = name})(x);
  x.named("y");
  return g;
}

}  // namespace

TEST_CASE("weights load from a file that also holds arrays of types that cannot be read") {
  const Graph g;
  const Var<> x = g.parameter("x", {0, 0});
  const WeightReport report = load_weights(g, fixture("foreign_types.npz"), {.partial = true});
  CHECK(report.unused == Words{"words", "waves"});
  CHECK(x.view()[1] == 2);
  g.parameter("waves", {0, 0});
  check_error([&] { load_weights(g, fixture("foreign_types.npz"), {.partial = true}); },
              {"foreign_types.npz", "array 'waves'", "'<c8'"});
}

TEST_CASE("weights from PyTorch and from Keras give those libraries' outputs") {
  const Folder folder;
  const Archive outputs = formats::read_archive(fixture("twin_outputs.npz"));
  for (const WeightLayout layout : {pytorch, keras}) {
    const Graph g = twin();
    load_weights(g, fixture(layout == keras ? "twin_keras.npz" : "twin_pytorch.safetensors"),
                 {.layout = layout});
    const NamedArray& expected = outputs.arrays.at(layout == keras ? 1 : 0);
    twin_output(g);
    check_close(expected.name, copy_of(g.var("y").view()),
                Array{expected.shape, expected.values<double>()}, tolerance<float>);

    save_weights(g, folder / "again.npz", {.layout = layout});
    const Graph again = twin();
    load_weights(again, folder / "again.npz", {.layout = layout});
    CHECK(values_in(again) == values_in(g));
  }
}

TEST_CASE("weights cross in both containers, by name and by order, and in place") {
  const Folder folder;
  const Graph from = stack({"b", "a"}, 1);
  for (const char* file : {"weights.npz", "weights.safetensors"}) {
    save_weights(from, folder / file);
    CHECK(content_of(folder / file).starts_with("PK") == std::string(file).ends_with("npz"));
    const Graph to = stack({"b", "a"});
    const auto flat = to.flatten();
    to.var("x").set(1);
    to.update();
    load_weights(to, folder / file);
    CHECK(!to.var("y").valid());
    CHECK(std::ranges::equal(flat.values(), from.flatten().values()));

    for (const bool numbered : {false, true}) {
      save_weights(from, folder / file, {.by_order = numbered});
      const Graph renamed = stack({"c", "d"});
      load_weights(renamed, folder / file, {.by_order = true});
      CHECK(values_in(renamed) == values_in(from));
    }
    CHECK(names_in(folder / file) == Words{"arr_0", "arr_1", "arr_2", "arr_3"});
  }
}

TEST_CASE("numbered arrays go by their numbers, and float16 widens") {
  const Folder folder;
  const NamedArray half{"arr_1", formats::DType::float16, {2}, std::string("\0\x3C\0\xC0", 4)};
  formats::write_safetensors(folder / "list", {{half, array("arr_0", {2, 2}, {1, 2, 3, 4})}});
  const Graph g = stack({"a"});
  load_weights(g, folder / "list", {.by_order = true});
  CHECK(values_in(g) == std::vector<Numbers>{{1, 2, 3, 4}, {1, -2}});
}

TEST_CASE("a strict load lists every fault and changes nothing; a partial one reports them") {
  const Folder folder;
  formats::write_npz(folder / "file", {{array("a.weight", {2, 2}, {1, 2, 3, 4}),
                                        array("a.bias", {1, 2}, {5, 6}), array("c", {}, {7})}});
  const Graph g = stack({"a", "b"});
  auto before = values_in(g);
  check_error([&] { load_weights(g, folder / "file"); },
              {"file: ", "missing: 'b.weight', 'b.bias'", "unused: 'c'",
               "misshapen: 'a.bias' has shape [1, 2], but 'a.bias' needs [2]"});
  CHECK(values_in(g) == before);

  const WeightReport report = load_weights(g, folder / "file", {.partial = true});
  CHECK(report.missing == Words{"b.weight", "b.bias"});
  CHECK(report.unused == Words{"c"});
  CHECK(report.misshapen == Words{"a.bias"});
  before[0] = {1, 2, 3, 4};
  CHECK(values_in(g) == before);
}

TEST_CASE("a two-layer GRU's weights do not load into one layer") {
  const nn::GRU gru(3);
  const auto h = gru(Graph().input("x", {any, 4}));
  const auto before = values_in(gru);
  LoadWeightsOptions options{.layout = pytorch, .rename = {{"recurrent.gru", ""}}};
  const auto load_it = [&] {
    return load_weights(gru, fixture("twin_pytorch.safetensors"), options);
  };
  check_error(load_it, {"unused: ", "'recurrent.gru.weight_ih_l1'", "'recurrent.gru.bias_hh_l1'"});
  CHECK(values_in(gru) == before);
  options.partial = true;
  CHECK(load_it().missing.empty());
  CHECK(values_in(gru) != before);
}

TEST_CASE("a tied weight needs one of its names, and two must agree") {
  const Folder folder;
  const Graph g;
  const nn::Linear a(1, {.name = "a", .bias = false});
  const nn::Linear b(1, {.name = "b", .bias = false});
  b.tie_weight(a.weight());
  b(a(g.input("x", {1})));
  formats::write_npz(folder / "one", {{array("b.weight", {1, 1}, {3})}});
  load_weights(g, folder / "one");
  formats::write_npz(folder / "two",
                     {{array("a.weight", {1, 1}, {4}), array("b.weight", {1, 1}, {5})}});
  check_error([&] { load_weights(g, folder / "two", {.partial = true}); },
              {"'a.weight' and 'b.weight' are tied", "different values"});
  CHECK(values_in(g) == std::vector<Numbers>{{3}, {3}});

  save_weights(g, folder / "both");
  load_weights(g, folder / "both");
  CHECK(names_in(folder / "both") == Words{"a.weight", "b.weight"});
  save_weights(g, folder / "keras", {.layout = keras});
  CHECK(names_in(folder / "keras") == Words{"arr_0"});
}

TEST_CASE("a composite's square weights are converted as their own modules need") {
  const Folder folder;
  const nn::Embedding embedding(2, 2);
  const nn::Linear linear(2, {.bias = false});
  linear.tie_weight(embedding.weight());
  const nn::Sequential model(
      embedding, [](const Var<>& x) { return x; }, linear);
  check_error([&] { save_weights(model, folder / "file", {.layout = pytorch}); },
              {"apply it first"});
  check_error([&] { save_weights(model, folder / "file"); }, {"'0.weight' has no values"});

  const auto y = model(Graph().input("ids", {1}));
  embedding.weight().set({{1, 2}, {3, 4}});
  const auto check_layouts = [&](const auto& source) {
    save_weights(source, folder / "file", {.layout = pytorch});
    const Archive stored = formats::read_archive(folder / "file");
    CHECK(stored.arrays.at(0).values<double>() == Numbers{1, 2, 3, 4});
    CHECK(stored.arrays.at(1).values<double>() == Numbers{1, 3, 2, 4});
  };
  check_layouts(y.graph().clone());
  check_layouts(model);
  CHECK(names_in(folder / "file") == Words{"0.weight", "2.weight"});
}

TEST_CASE("a rename takes whole words, and the longest one counts") {
  const Folder folder;
  const Graph g = stack({"a", "ab"}, 1);
  const std::vector<Rename> rename{{"net", ""}, {"", "a"}, {"shift", "a.bias"}};
  save_weights(g, folder / "file", {.rename = rename});
  CHECK(names_in(folder / "file") == Words{"weight", "shift", "net.ab.weight", "net.ab.bias"});
  const Graph other = stack({"a", "ab"});
  load_weights(other, folder / "file", {.rename = rename});
  CHECK(values_in(other) == values_in(g));
  check_error([&] { load_weights(g, folder / "file", {.rename = {{"a", "net"}}}); }, {"'net'"});
  check_error([&] { load_weights(g, folder / "file", {.by_order = true, .rename = rename}); },
              {"by order"});
}

TEST_CASE("a module that was never applied takes its shapes from the file") {
  const Folder folder;
  const Graph g = stack({"a"}, 1);
  g.delay({1}, 2);
  save(g, folder / "model");
  const nn::Linear linear(2);
  load_weights(linear, folder / "model", {.rename = {{"a", ""}}});
  CHECK(values_in(linear) == values_in(g));
}

TEST_CASE("what a layout cannot express is refused, and a pickle gets advice") {
  const Folder folder;
  const Graph g;
  nn::GRU(2, {.name = "old", .reset_after = false})(g.input("x", {1}));
  check_error([&] { save_weights(g, folder / "file", {.layout = pytorch}); },
              {"old", "reset_after"});
  check_error([&] { load_weights(g, fixture("zip.pt")); }, {"pickle", "save_file"});
  CHECK(folder.files() == 0);
}

TEST_CASE("converting the layers of a Scan takes memory in proportion to their number") {
  const Folder folder;
  const auto bytes_for = [&](std::size_t layers) {
    const Graph g;
    const auto u = g.child().input("u", {any, 1});
    auto end = u;
    for (std::size_t i = 0; i < layers; ++i) end = nn::Linear(1)(end);
    nn::Scan(u, end)(g.input("x", {any, any, 1}));
    return bytes_allocated_in([&] { save_weights(g, folder / "file", {.layout = pytorch}); });
  };
  CHECK(bytes_for(1000) < 15 * bytes_for(100));
}

}  // namespace tickgraph::testing
