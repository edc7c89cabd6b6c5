// The models of scripts/make_onnx_kinds.py, and the options that choose a part of a file.

#include <cmath>
#include <protozero/pbf_writer.hpp>

#include "formats/model/model.hpp"
#include "formats/onnx_sketch.hpp"
#include "tickgraph/graph/check_gradient.hpp"
#include "tickgraph/modules/reductions.hpp"
#include "tickgraph/transform/compile.hpp"
#include "tickgraph/transform/streaming.hpp"

namespace tickgraph::testing {
namespace {

OnnxGraph<> import_kind(const std::string& name, const OnnxOptions& options = {}) {
  return import_onnx(Exported("kinds/" + name).path, options);
}

onnx::Attribute subgraph(const char* name, onnx::Body body) {
  return {.name = name,
          .kind = onnx::Attribute::Kind::graph,
          .graph = std::make_shared<onnx::Body>(std::move(body))};
}

/// An If whose branches are one node each.
std::string add_if(Sketch& m, const std::string& condition, onnx::Node yes, onnx::Node no) {
  yes.outputs = {"yes"};
  no.outputs = {"no"};
  return m.node("If", {condition},
                {subgraph("then_branch", {.nodes = {yes}, .outputs = {{"yes"}}}),
                 subgraph("else_branch", {.nodes = {no}, .outputs = {{"no"}}})});
}

/// It takes (i, go, h), and gives (on, next).
onnx::Attribute loop_body(std::vector<onnx::Node> nodes) {
  return subgraph("body", {std::move(nodes), {}, {{"i"}, {"go"}, {"h"}}, {{"on"}, {"next"}}});
}

/// A file whose function f(n) calls f(n - 1) twice. With `endless`, f(0) calls itself.
std::string with_doubling_calls(int depth, bool endless) {
  Sketch m;
  m.file.body.outputs = {{m.node(detail::join('f', depth).c_str(), {m.input("x", {1})})}};
  std::string bytes = encode(m.file);
  protozero::pbf_writer model(bytes);
  for (int n = 0; n <= depth; ++n) {
    protozero::pbf_writer function(model, 25);
    function.add_string(1, detail::join('f', n));
    function.add_string(4, "a");
    function.add_string(5, "c");
    for (const auto& [input, output] : {std::pair{"a", "b"}, {"b", "c"}}) {
      protozero::pbf_writer node(function, 7);
      node.add_string(1, input);
      node.add_string(2, output);
      node.add_string(4, n > 0 || endless ? detail::join('f', std::max(n - 1, 0)) : "Neg");
    }
  }
  return bytes;
}

}  // namespace

TEST_CASE("each kind of model gives ONNX Runtime's numbers at two sizes, also compiled and saved") {
  for (const std::string name :
       {"branches", "causal", "formulas", "frames", "functions", "indices", "keras_gru",
        "keras_gru_fixed", "loops", "normalized_weights", "numbers", "opset_7", "scan",
        "sklearn_logistic", "sklearn_perceptron", "sklearn_ridge"}) {
    SUBCASE(name.c_str()) {
      const Exported model("kinds/" + name);
      const OnnxGraph g = import_onnx(model.path);
      const Compiled f = compile(g, g.inputs, g.outputs);
      const Folder folder;
      save(g, folder / "model");
      const Graph loaded = load(folder / "model");
      for (const int batch : {1, 3}) {
        model.check(g, batch);
        const View<const float> x = g.inputs[0].view();
        const Results results = f(x);
        loaded.var(g.inputs[0].name()).set(x);
        for (const Var<>& y : g.outputs) {
          check_close("compiled", copy_of(results.view(y)), model.at(y.name(), batch), 1e-5);
          check_close("loaded", copy_of(loaded.var(y.name()).view()), copy_of(y.view()), 0);
        }
      }
    }
  }
}

TEST_CASE("a model loads from memory, with its metadata") {
  const Exported model("kinds/functions");
  const std::string bytes = content_of(model.path);
  const OnnxGraph g = import_onnx(std::as_bytes(std::span(bytes)));
  model.check(g);
  CHECK(g.metadata == std::map<std::string, std::string>{{"author", "tickgraph"}});
  check_error([&] { import_onnx(std::as_bytes(std::span(bytes)).first(99)); },
              {"the model in memory", "cut short"});
}

TEST_CASE("formulas that are spelled out become one module each") {
  const OnnxGraph g = import_kind("formulas");
  CHECK(count_of(g, "LayerNorm") == 1);
  CHECK(count_of(g, "Activate") == 2);
  CHECK(count_of(g, "Embedding") == 1);
  for (const char* type : {"Mean", "Tanh", "Maximum", "Linear"}) CHECK(count_of(g, type) == 0);
}

TEST_CASE("a formula whose number is a little off stays as it is") {
  Sketch m;
  const std::string x = m.input("x", {1});
  const std::string gate = m.node("Sigmoid", {m.node("Mul", {x, m.stored("k", {{}, {1.001}})})});
  const OnnxGraph g = m.import({m.node("Mul", {x, gate})});
  g.inputs[0].set(1);
  CHECK(result_of(g)[0] == doctest::Approx(1 / (1 + std::exp(-1.001))).epsilon(1e-6));
}

TEST_CASE("the numbers of a fused formula still give it their axes") {
  Sketch m;
  const std::string x = m.input("x", {2});
  const std::string gate = m.node("Sigmoid", {m.node("Mul", {x, m.stored("k", {{1, 1}, {1}})})});
  const OnnxGraph g = m.import({m.node("Mul", {x, gate})});
  CHECK(count_of(g, "SiLU") == 1);
  CHECK(g.outputs[0].shape() == Shape{1, 2});
}

TEST_CASE("a counted loop is one Scan, whose weights train") {
  const Exported model("kinds/keras_gru");
  const OnnxGraph g = import_onnx<double>(model.path);
  CHECK(count_of(g, "Scan") == 1);
  CHECK(g.flatten().size() == (2 + 3 + 2) * 9 + 3 * 2 + 1);  // The last is the 1 of "1 - z".
  model.set_inputs(g);
  CHECK(check_gradient(g, nn::Sum<double>()(g.outputs[0])).ok);
}

TEST_CASE("a loop that ends by its data is refused") {
  Sketch m;
  const std::string x = m.input("x", {});
  const std::string yes = m.stored("yes", {{}, {1}}, Type::boolean);
  const std::string y =
      m.node("Loop", {m.stored("most", {{}, {5}}, Type::int64), yes, x},
             {loop_body({{"Add", {"h", "h"}, {"next"}}, {"Less", {"next", x}, {"on"}}})});
  check_error([&] { m.import({y}); }, {"Loop node 'n0'", "must follow from constants and sizes"});
}

TEST_CASE("a loop that only its condition ends runs as often as a free size says") {
  Sketch m;
  const std::string x = m.input("x", {-2});
  const std::string count = m.node("Size", {x});
  const std::string one = m.stored("one", {{}, {1}}, Type::int64);
  const std::string zero = m.stored("zero", {{}, {0}}, Type::int64);
  const std::string y =
      m.node("Loop", {"", m.node("Less", {zero, count}), m.stored("sum", {{}, {0}})},
             {loop_body({{"Gather", {x, "i"}, {"term"}},
                         {"Add", {"h", "term"}, {"next"}},
                         {"Add", {"i", one}, {"done"}},
                         {"Less", {"done", count}, {"on"}}})});
  const OnnxGraph g = m.import({y});
  for (const std::size_t size : {4, 1, 0}) {
    assign(g.inputs[0], counting({size}));
    CHECK(g.outputs[0].item() == static_cast<float>(size * (size + 1)) / 2);
  }
}

TEST_CASE("subgraphs, functions and loops fall under the limits") {
  const OnnxOptions small{.limits = {.decompressed_bytes = 1 << 20}};
  CHECK(onnx::graph_of<float>(with_doubling_calls(3, false), small).outputs.size() == 1);
  check_error([&] { onnx::graph_of<float>(with_doubling_calls(50, false), small); },
              {"limits.decompressed_bytes"});
  check_error([&] { onnx::graph_of<float>(with_doubling_calls(1, true)); }, {"limits.nesting"});

  Sketch m;
  const std::string x = m.input("x", {1});
  const std::string yes = m.stored("true", {{}, {1}}, Type::boolean);
  const std::string endless = m.node(
      "Loop", {"", yes, x}, {loop_body({{"Neg", {"h"}, {"next"}}, {"Identity", {"go"}, {"on"}}})});
  check_error([&] { m.import({endless}); }, {"'n0': it never ends"});
  onnx::Node nested{"Neg", {x}};
  for (int depth = 0; depth < 4; ++depth) {
    add_if(m, yes, nested, {"Neg", {x}});
    nested = m.file.body.nodes.back();
  }
  CHECK(m.import(nested.outputs, {.limits = {.nesting = 4}}).outputs.size() == 1);
  check_error([&] { m.import(nested.outputs, {.limits = {.nesting = 3}}); }, {"may lie 3 deep"});
}

TEST_CASE("a fixed input chooses a branch, and the other does not count") {
  Sketch m;
  const std::string x = m.input("x", {2});
  const std::string is_wide = m.node(
      "Equal", {m.input("rate", {}, Type::int64), m.stored("wide", {{}, {16}}, Type::int64)});
  const std::string y = add_if(m, is_wide, {"Mul", {x, m.input("gain", {2})}}, {"ReduceSum", {x}});
  check_error([&] { m.import({y}); }, {"If node 'n1'", "one shape, got [2] and [1]", "`fixed`"});
  const OnnxGraph g = m.import({y}, {.fixed = {{"rate", 16}, {"gain", {2, 3}}}});
  CHECK(names_of(g.inputs) == Words{"x"});
  g.inputs[0].set({1, 10});
  CHECK(result_of(g) == Numbers{2, 30});
  CHECK(m.import({y}, {.fixed = {{"rate", 8}}}).outputs[0].shape() == Shape{1});
  check_error([&] { m.import({y}, {.fixed = {{"rate", 0.5}}}); }, {"'rate'", "cannot hold 0.5"});
  check_error([&] { m.import({y}, {.fixed = {{"gain", {1, 2, 3}}}}); }, {"shape [2], got 3"});
  check_error([&] { m.import({y}, {.fixed = {{"sr", 8}}}); }, {"`fixed` must name inputs", "'sr'"});
}

TEST_CASE("PyTorch's squeeze of a free axis takes its size for 1, and checks that when it runs") {
  Sketch m;
  const std::string x = m.input("x", {2, -2});
  const std::string size = m.node("Shape", {x}, {integer_attribute("start", 1)});
  const std::string y = add_if(m, m.node("Equal", {size, m.list({1})}),
                               {"Squeeze", {x, m.list({1})}}, {"Identity", {x}});
  const OnnxGraph g = m.import({y});
  assign(g.inputs[0], counting({2, 1}));
  CHECK(g.outputs[0].view().shape() == Shape{2});
  CHECK(result_of(g) == Numbers{1, 2});
  assign(g.inputs[0], counting({2, 3}));
  check_error([&] { result_of(g); }, {"got shape [3]"});
  check_error([&] { m.import({m.node("Shape", {y})}); }, {"If node", "give `sizes` for 'time'"});
}

TEST_CASE("padding may crop more than there is before it") {
  Sketch m;
  const OnnxGraph g = m.import({m.node("Pad", {m.input("x", {-2}), m.list({-3, 4})})});
  assign(g.inputs[0], counting({2}));
  CHECK(result_of(g) == Numbers{0, 0, 0});
  assign(g.inputs[0], counting({4}));
  CHECK(result_of(g) == Numbers{4, 0, 0, 0, 0});
}

TEST_CASE("an output that nobody wants blocks nothing, and its inputs are left out") {
  Sketch m;
  const std::string inner = m.node("Neg", {m.input("x", {1})});
  const Words both{m.node("Abs", {inner}), m.node("Det", {m.input("text", {-2}, Type{8})})};
  check_error([&] { m.import(both); }, {"Det node"});
  const OnnxGraph g = m.import(both, {.sizes = {{"time", 2}}, .outputs = {inner, both[0]}});
  CHECK(names_of(g.inputs) == Words{"x"});
  g.inputs[0].set(3);
  CHECK(result_of(g, 0) == Numbers{-3});
  CHECK(result_of(g, 1) == Numbers{3});
  check_error([&] { m.import(both, {.outputs = {"y"}}); }, {"`outputs` must name outputs", "'y'"});
}

TEST_CASE("explicit state becomes a delay with the batch first") {
  Sketch m;
  const std::string next = m.node("Add", {m.input("h", {2, -1, 1}), m.input("x", {-1, 1})});
  const std::string y = m.node("ReduceSum", {next, m.list({0, 2})});
  const OnnxGraph g = m.import({next, y}, {.state = {{"h", next}}});
  CHECK(names_of(g.inputs) == Words{"x"});
  CHECK(names_of(g.outputs) == Words{y});
  CHECK(g.var("h").shape() == Shape{any, 2, 1});
  g.reset(3);
  assign(g.inputs[0], counting({3, 1}));
  CHECK(result_of(g) == Numbers{2, 4, 6});
  g.tick();
  CHECK(result_of(g) == Numbers{4, 8, 12});

  const std::string longer = m.node("Concat", {"h", "h"}, {integer_attribute("axis", 1)});
  check_error(
      [&] {
        m.import({longer, y}, {.state = {{"h", longer}}});
      },
      {"state 'h'", "must keep its type and shape"});
  check_error([&] { m.import({next}, {.state = {{"h", next}}}); }, {"name one in `outputs`"});
}

TEST_CASE("slices of a free axis by free sizes are NumPy's at every length") {
  for (const std::int64_t shift : {-9, -3, 0, 2}) {
    Sketch m;
    const std::string x = m.input("x", {-2});
    const std::string size = m.node("Shape", {x});
    const std::string begin = m.node("Div", {m.node("Add", {size, m.list({shift})}), m.list({2})});
    const std::string end = m.node("Sub", {size, m.list({2})});
    const OnnxGraph g = m.import({m.node("Slice", {x, begin, end}), begin});
    for (std::int64_t n = 0; n < 13; ++n) {
      CAPTURE(shift);
      CAPTURE(n);
      const auto place = [&](std::int64_t i) {
        return std::clamp<std::int64_t>(i < 0 ? i + n : i, 0, n);
      };
      const std::int64_t first = (n + shift) / 2;
      Numbers expected;
      for (std::int64_t i = place(first); i < place(n - 2); ++i)
        expected.push_back(static_cast<double>(i + 1));
      assign(g.inputs[0], counting({n}));
      CHECK(result_of(g) == expected);
      CHECK(result_of(g, 1) == Numbers{static_cast<double>(first)});
    }
  }
}

TEST_CASE("causal convolutions and a Keras loop stream by the option and by the transform") {
  for (const auto& [name, axis] :
       {std::pair{"causal", 2}, {"keras_gru", 1}, {"keras_gru_fixed", 1}}) {
    SUBCASE(name) {
      const Exported model(detail::join("kinds/", name));
      const OnnxGraph whole = import_onnx(model.path);
      const Stream blocks = streaming(whole, whole.inputs, whole.outputs, {.axis = axis});
      const OnnxGraph steps = import_onnx(model.path, {.streaming = true});
      const Array& x = model.at("x");
      const Array& y = model.at(whole.outputs[0].name());
      blocks.reset(3);
      assign(blocks.inputs[0], x);
      check_close("block", copy_of(blocks.outputs[0].view()), y, 1e-5);
      steps.reset(3);
      for (std::size_t t = 0; t < x.shape[axis]; ++t, steps.tick()) {
        assign(steps.inputs[0], step_of(x, t, axis));
        check_close("step", copy_of(steps.outputs[0].view()), step_of(y, t, axis), 1e-5);
      }
    }
  }
}

TEST_CASE("the option streams a convolution of kernel 1, and refuses look-ahead and strides") {
  const auto stream = [](std::size_t kernel, const onnx::Attributes& attributes) {
    Sketch m;
    const std::string w = m.stored("w", counting({1, 2, kernel}));
    return m.import({m.node("Conv", {m.input("x", {-1, 2, -2}), w}, attributes)},
                    {.streaming = true});
  };
  const OnnxGraph g = stream(1, {});
  g.inputs[0].set({{10, 100}});
  CHECK(g.outputs[0].shape() == Shape{any, 1});
  CHECK(result_of(g) == Numbers{210});
  check_error([&] { stream(3, {list_attribute("pads", {1, 1})}); }, {"looks ahead by 1"});
  check_error([&] { stream(1, {list_attribute("strides", {2})}); },
              {"changes the number of steps"});
}

TEST_CASE("time that is folded into a free batch streams, unless its length is a number too") {
  Sketch m;
  const std::string x = m.input("x", {-1, -2, 2});
  const std::string frames = m.node("Reshape", {x, m.list({-1, 1, 2})});
  const std::string sums = m.node("Conv", {frames, m.stored("w", counting({1, 1, 2}))});
  const std::string y =
      m.node("Reshape", {sums, m.node("Shape", {x}, {integer_attribute("end", 2)})});
  const OnnxGraph g = m.import({y}, {.streaming = true});
  assign(g.inputs[0], counting({2, 2}));
  CHECK(g.outputs[0].shape() == Shape{any});
  CHECK(result_of(g) == Numbers{5, 11});
  const std::string length = m.node("Gather", {m.node("Shape", {x}), m.list({1})});
  const std::string scaled =
      m.node("Div", {y, m.node("Cast", {length}, {integer_attribute("to", 1)})});
  check_error([&] { m.import({scaled}, {.streaming = true}); }, {"it cannot stream"});
}

TEST_CASE("one time step streams with a free batch, and beside an input that has no time") {
  Sketch m;
  const std::string one = m.stored("one", {{1, 1, 1}, {1}});
  auto relu = text_attribute("activations", "Relu");
  relu.kind = onnx::Attribute::Kind::texts;
  std::string h = m.input("x", {1, -1, 1});
  for (int layer = 0; layer < 2; ++layer)
    h = m.node("Reshape", {m.node("RNN", {h, one, one}, {relu}), m.list({1, -1, 1})});
  const std::string last = m.node("Squeeze", {m.node("Gather", {h, m.list({-1})}), m.list({0})});
  const std::string y = m.node("Add", {last, m.input("offsets", {-1, 2})});
  const OnnxGraph g = m.import({h, y}, {.streaming = true});
  CHECK(g.outputs[0].shape() == Shape{any, 1});
  CHECK(g.inputs[1].shape() == Shape{any, 2});
  assign(g.inputs[0], {{1, 1}, {1}});
  assign(g.inputs[1], {{1, 2}, {10, 20}});
  for (const double sum_of_sums : {1, 3, 6}) {
    CHECK(g.outputs[1].view()[1] == 20 + sum_of_sums);
    g.tick();
  }
}

TEST_CASE("a file whose every shape has one time step streams") {
  Sketch m;
  const std::string one = m.stored("one", {{1, 1, 1}, {1}});
  auto relu = text_attribute("activations", "Relu");
  relu.kind = onnx::Attribute::Kind::texts;
  std::string h = m.input("x", {1, 1, 1});
  for (int layer = 0; layer < 2; ++layer)
    h = m.node("Reshape", {m.node("RNN", {h, one, one}, {relu}), m.list({1, 1, 1})});
  const OnnxGraph g = m.import({h}, {.streaming = true});
  g.inputs[0].set(1);
  for (const double sum_of_sums : {1, 3, 6}) {
    CHECK(result_of(g) == Numbers{sum_of_sums});
    g.tick();
  }
}

}  // namespace tickgraph::testing
