// scripts/check_onnx_export.py gives the same samples to ONNX Runtime. Here they are imported
// again.

#include <algorithm>

#include "formats/onnx_samples.hpp"
#include "formats/onnx_support.hpp"
#include "onnx/file.hpp"
#include "tickgraph/modules/dropout.hpp"
#include "tickgraph/modules/lambda.hpp"
#include "tickgraph/modules/pad.hpp"
#include "tickgraph/modules/pool.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/registry.hpp"
#include "tickgraph/transform/derivatives.hpp"

namespace tickgraph::testing {
namespace {

using formats::onnx::file_of;
using formats::onnx::graph_of;

bool has_operator(const std::string& bytes, const char* type) {
  formats::onnx::Budget budget({});
  const auto nodes = formats::onnx::decode(bytes, {}, budget).body.nodes;
  return std::ranges::count(nodes, type, &formats::onnx::Node::type) > 0;
}

}  // namespace

TEST_CASE("every module, delay and Scan is exported, and gives its results when it is imported") {
  std::size_t returned = 0;
  for (const ExportSample& sample : export_samples()) {
    CAPTURE(sample.name);
    const std::string bytes = file_of(sample.graph, sample.inputs, sample.outputs);
    const Arrays given = sample.given();
    formats::onnx::Budget budget({});
    const auto declared = formats::onnx::decode(bytes, {}, budget).body.inputs;
    REQUIRE(declared.size() == given.size());
    OnnxOptions options;
    for (std::size_t i = 0; i < given.size(); ++i) {
      for (std::size_t axis = 0; axis < given[i].shape.rank(); ++axis) {
        const std::string& symbol = (*declared[i].axes)[axis].symbol;
        if (!symbol.empty()) options.sizes[symbol] = given[i].shape[axis];
      }
    }
    try {
      const OnnxGraph again = graph_of<float>(bytes, options);
      for (std::size_t i = 0; i < given.size(); ++i) assign(again.inputs[i], given[i]);
      Arrays results;
      for (const Var<>& output : again.outputs) results.push_back(copy_of(output.view()));
      check_close("output", results, sample.results(), tolerance<float>);
      ++returned;
    } catch (const Error& error) {
      FAIL_CHECK(std::string(error.what()));
    }
  }
  CHECK(returned > 100);
}

TEST_CASE("a function that ONNX could only approximate is refused by name") {
  const nn::Registry registry;
  for (const std::string_view type : unexported_types) {
    const Graph g;
    const Var x = g.input("x", {3, 1});
    const auto y =
        g.apply(registry.make(type), std::vector(registry.sample(type).inputs.size(), x));
    check_error([&] { file_of(g, {x}, y); }, {std::string(type), "ONNX has no operator"});
  }
}

TEST_CASE("a derivative is refused as such") {
  const Graph g;
  const Var x = g.input("x", {});
  check_error([&] { file_of(g, {x}, {grad(x, x)}); }, {"part of a derivative"});
}

TEST_CASE("an exported round takes halves away from zero") {
  const Graph g;
  const Var x = g.input("x", {4});
  const auto y = g.apply(nn::Registry().make("Round"), {x});
  const OnnxGraph again = graph_of<float>(file_of(g, {x}, y));
  again.inputs[0].set({0.5F, -2.5F, 0.49999997F, 8388609.0F});
  CHECK(copy_of(again.outputs[0].view()).values == std::vector<double>{1, -3, 0, 8388609});
}

TEST_CASE("an imported model is exported, and comes back with a free batch") {
  for_each_export([](const std::string& name) {
    const Exported model(name);
    const OnnxGraph g = import_onnx<double>(model.path);
    model.check(graph_of<double>(file_of(g, g.inputs, g.outputs)));
  });
}

TEST_CASE("windows and pads that runtimes get wrong are spelled out, and others are not") {
  const auto keeps = [](const AnyModule<>& module, const char* type) {
    const Graph g;
    const Var x = g.input("x", {any, 5, 6, 3});
    return has_operator(file_of(g, {x}, g.apply(module, {x})), type);
  };
  CHECK(keeps(nn::AveragePool2d(3, {.padding = 1, .count_padding = true}), "AveragePool"));
  CHECK(!keeps(nn::AveragePool2d(2, {.padding = "same", .count_padding = true}), "AveragePool"));
  CHECK(keeps(nn::MaxPool2d(2, {.dilation = 2}), "MaxPool"));
  CHECK(!keeps(nn::MaxPool2d(2, {.padding = 2, .dilation = 2}), "MaxPool"));
  CHECK(keeps(nn::Pad2d(4, {.mode = "reflect"}), "Pad"));
  CHECK(!keeps(nn::Pad2d(6, {.mode = "reflect"}), "Pad"));
  CHECK(keeps(nn::Pad2d(5, {.mode = "circular"}), "Pad"));
  CHECK(!keeps(nn::Pad2d(7, {.mode = "circular"}), "Pad"));
}

TEST_CASE("delays become inputs and outputs, and ties come back") {
  const Folder folder;
  const Graph g;
  const nn::Linear encoder(2, {.name = "encoder", .bias = false});
  const nn::Linear decoder(3, {.name = "decoder", .bias = false, .transposed = true});
  decoder.tie_weight(encoder.weight());
  decoder(nn::LSTM(2, {.name = "lstm"})(encoder(g.input("x", {any, 3}))));
  export_onnx(g, folder / "model.onnx");
  const OnnxGraph again = import_onnx(folder / "model.onnx");
  CHECK(names_of(again.inputs) == Words{"x", "lstm.h", "lstm.c"});
  CHECK(names_of(again.outputs) == Words{"output0", "lstm.h.next", "lstm.c.next"});
  CHECK(again.flatten().size() == g.flatten().size());
}

TEST_CASE("one error lists all that cannot be exported, and the old file stays") {
  const Folder folder;
  const Graph g;
  const Var x = g.input("x", {any, 3});
  export_onnx(g, {x}, {nn::Linear(1)(x)}, folder / "model.onnx");
  const std::string before = content_of(folder / "model.onnx");

  Var h = nn::Lambda([](auto&) {}).named("own")(x);
  h = nn::Linear(3, {.name = "odd", .activation = [](double v) { return v; }})(h);
  h = nn::Dropout(0.5, {.name = "noisy"})(h).pin(Mode::training);
  check_error(
      [&] {
        export_onnx(g, {x}, {h, g.delay({1}, 0, {.name = "idle"})}, folder / "model.onnx");
      },
      {"model.onnx", "Lambda 'own'", "Linear 'odd'", "Dropout 'noisy': it is pinned",
       "delay 'idle': nothing feeds it"});
  check_error([&] { export_onnx(g, {}, {h}, folder / "model.onnx"); }, {"'x' is needed"});
  CHECK((content_of(folder / "model.onnx") == before));
}

}  // namespace tickgraph::testing
