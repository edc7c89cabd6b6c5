// Files that are written here, node by node.

#include <algorithm>
#include <cmath>
#include <protozero/pbf_writer.hpp>

#include "formats/atomic_file.hpp"
#include "formats/onnx_sketch.hpp"
#include "tickgraph/core/random.hpp"

namespace tickgraph::testing {
namespace {

/// A model whose output is its initializer "w" of two floats, which lie in another file.
std::string with_external_data(const std::map<std::string, std::string>& entries) {
  Sketch m;
  m.file.body.outputs = {{"w", Type::float32}};
  std::string bytes = encode(m.file);
  protozero::pbf_writer model(bytes);
  {
    protozero::pbf_writer graph(model, 7);  // A second graph is merged into the first.
    protozero::pbf_writer tensor(graph, 5);
    tensor.add_int64(1, 2);
    tensor.add_int32(2, 1);
    tensor.add_string(8, "w");
    tensor.add_int32(14, 1);
    for (const auto& [key, value] : entries) {
      protozero::pbf_writer entry(tensor, 13);
      entry.add_string(1, key);
      entry.add_string(2, value);
    }
  }
  return bytes;
}

/// Adds a random operator that moves numbers or combines two values, and updates the shape.
std::string add_random_node(Sketch& m, const std::string& x, Integers& shape, Random& random) {
  const auto below = [&](std::size_t count) { return static_cast<std::int64_t>(random() % count); };
  const std::int64_t axis = below(shape.size());
  const auto at = shape.begin() + axis;
  switch (below(shape.size() < 6 ? 8 : 6)) {
    case 0: {
      Integers order = onnx::integers_of(onnx::completed({}, shape.size()));
      const std::int64_t other = below(shape.size());
      std::iter_swap(order.begin() + axis, order.begin() + other);
      std::iter_swap(at, shape.begin() + other);
      return m.node("Transpose", {x}, {list_attribute("perm", order)});
    }
    case 1:
      if (axis == 0) return x;
      *(at - 1) *= *at;
      shape.erase(at);
      return m.node("Reshape", {x, m.list(shape)});
    case 2: {
      const std::int64_t step = below(2) == 0 ? 2 : -2;
      *at = (*at + 1) / 2;
      return m.node("Slice", {x, m.list({step > 0 ? 0 : -1}), m.list({step * 9999}), m.list({axis}),
                              m.list({step})});
    }
    case 3:
      *at *= 2;
      return m.node("Concat", {x, m.node("Neg", {x})}, {integer_attribute("axis", axis)});
    case 4:
      return m.node("Sub", {x, m.node("Slice", {x, m.list({0}), m.list({1}), m.list({axis})})});
    case 5:
      *at = *at == 1 ? 3 : *at;
      return m.node("Expand", {x, m.list(shape)});
    case 6:
      shape.insert(at, 1);
      return m.node("Unsqueeze", {x, m.list({axis})});
    default: {
      const std::int64_t factor = *at % 2 == 0 ? 2 : *at % 3 == 0 ? 3 : 1;
      *at /= factor;
      shape.insert(at + below(2), factor);
      return m.node("Reshape", {x, m.list(shape)});
    }
  }
}

}  // namespace

TEST_CASE("layouts that are only recorded give what moving a constant's numbers gives") {
  for (int seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    Sketch m;
    Integers shape{2, 3, 1, 4};
    const Array x = counting(shape);
    std::string y = m.input("x", shape);
    for (int i = 0; i < 9; ++i) y = add_random_node(m, y, shape, random);
    const OnnxGraph varying = m.import({y});
    assign(varying.inputs[0], x);
    m.file.body.inputs.clear();
    m.stored("whole", x, Type::int64);
    m.file.body.nodes.insert(m.file.body.nodes.begin(),
                             {"Cast", {"whole"}, {"x"}, {integer_attribute("to", 1)}});
    CHECK(varying.outputs[0].shape() == Shape(shape));
    CHECK(result_of(varying) == result_of(m.import({y})));
  }
}

TEST_CASE("one error lists every unsupported operator, attribute and type, with the nodes' names") {
  Sketch m;
  const std::string x = m.input("x", {1, 1, 4, 4});
  std::string h = m.node("Hardmax", {m.node("Hardmax", {x})});
  h = m.node("Relu", {h}, {integer_attribute("leak", 1)});
  h = m.node("Resize", {h}, {text_attribute("mode", "cubic")});
  h = m.node("FusedAdd", {h, m.input("half", {1}, static_cast<Type>(10))});
  m.file.body.nodes.back().domain = "com.example";
  const std::string other = m.node("ReduceProd", {x});
  m.node("Det", {x});
  check_error(
      [&] {
        m.import({h, other});
      },
      {"Hardmax nodes 'n0', 'n1': the operator is not supported",
       "Relu node 'n2': the attribute 'leak'",
       "'n3': the attribute mode must be nearest|linear, got 'cubic'",
       "'n4': the operators of 'com.example'", "input 'half': the type float16",
       "ReduceProd node 'n5'"});
  m.file.body.inputs.pop_back();
  CHECK(m.import({x}).outputs.size() == 1);  // What no output needs does not count.
}

TEST_CASE("an output that has no counterpart is refused only if it is read") {
  Sketch m;
  const std::string y =
      m.node("MaxPool", {m.input("x", {1, 1, 2})}, {list_attribute("kernel_shape", {2})});
  m.file.body.nodes[0].outputs.emplace_back("indices");
  CHECK(m.import({y}).outputs[0].shape() == Shape{1, 1, 1});
  check_error([&] { m.import({y, "indices"}); }, {"'n0': output 1 is not supported"});
}

TEST_CASE("a size that must be fixed is asked for by its name") {
  Sketch m;
  const std::string x = m.input("x", {-1, -2});
  const std::string y = m.node("Squeeze", {m.node("Transpose", {x})});
  check_error([&] { m.import({y}); }, {"Squeeze node 'n1'", "give `sizes` for 'time'"});
  CHECK(m.import({y}, {.sizes = {{"batch", 1}, {"time", 2}}}).outputs[0].shape() == Shape{2});
}

TEST_CASE("a free size can be a number in a formula") {
  Sketch m;
  const std::string x = m.input("x", {-1, -2});
  const std::string time = m.node("Shape", {x}, {integer_attribute("start", 1)});
  const OnnxGraph g =
      m.import({m.node("Div", {x, m.node("Cast", {time}, {integer_attribute("to", 1)})})});
  g.inputs[0].set({{2, 4}, {6, 8}, {10, 12}});
  CHECK(result_of(g) == counting({6}).values);
}

TEST_CASE("an initializer is one parameter, whatever the layouts in which it is read") {
  Sketch m;
  const std::string w = m.stored("table", counting({3, 2}));
  const std::string rows = m.node("Gather", {w, m.input("ids", {-1}, Type::int64)});
  const std::string scores = m.node("MatMul", {rows, m.node("Transpose", {w})});
  const std::string v = m.stored("fc.weight", counting({2, 3}));
  const std::string y = m.node("Gemm", {scores, v}, {integer_attribute("transB", 1)});
  const OnnxGraph g = m.import({y, m.node("Neg", {v})});
  g.inputs[0].set({0});
  CHECK(result_of(g) == Numbers{5 + 22 + 51, 20 + 55 + 102});
  CHECK(result_of(g, 1) == Numbers{-1, -2, -3, -4, -5, -6});
  CHECK(g.flatten().size() == 12);
  g.parameter("fc.weight").set({{1, 0}, {0, 0}, {0, 2}});
  CHECK(result_of(g) == Numbers{5, 34});
  CHECK(result_of(g, 1) == Numbers{-1, 0, 0, 0, 0, -2});
}

TEST_CASE("a lone number starts frozen, and a mask is no parameter") {
  Sketch m;
  const std::string scaled = m.node("Mul", {m.input("x", {2}), m.stored("scale", {{}, {2}})});
  const std::string masked = m.node("Add", {scaled, m.stored("mask", {{2}, {0, -HUGE_VAL}})});
  const OnnxGraph g = m.import({m.node("Add", {masked, m.stored("offset", counting({2}))})});
  CHECK(g.parameters().size() == 2);
  CHECK(g.parameter("scale").frozen());
  CHECK(!g.parameter("offset").frozen());
}

TEST_CASE("softmax before opset 13 runs over all axes from its own on") {
  Sketch m;
  const std::string y = m.node("Softmax", {m.input("x", {-1, 2, 4})});
  for (const auto& [opset, share] : {std::pair{12, 0.125}, {13, 0.25}}) {
    m.file.opset = opset;
    const OnnxGraph g = m.import({y});
    g.inputs[0].set(1);
    CHECK(result_of(g) == Numbers(8, share));
  }
  for (const int opset : {6, 30}) {
    m.file.opset = opset;
    check_error([&] { m.import({y}); }, {"the opset must be from 7 to 29"});
  }
}

TEST_CASE("a log-softmax, also one that is spelled out, keeps a winner's distance from certainty") {
  Sketch m;
  const std::string x = m.input("x", {1, 3});
  const std::string shifted = m.node("Sub", {x, m.node("ReduceMax", {x, m.list({1})})});
  const std::string sum = m.node("ReduceSum", {m.node("Exp", {shifted}), m.list({1})});
  const OnnxGraph g =
      m.import({m.node("LogSoftmax", {x}), m.node("Sub", {shifted, m.node("Log", {sum})})});
  g.inputs[0].set({0, -20, -20});
  for (const std::size_t i : {0, 1})
    CHECK(result_of(g, i)[0] / std::exp(-20) == doctest::Approx(-2));
}

TEST_CASE("a stream drops the input for the initial state, and refuses to look across time") {
  Sketch m;
  const std::string one = m.stored("one", {{1, 1, 1}, {1}});
  auto relu = text_attribute("activations", "Relu");
  relu.kind = onnx::Attribute::Kind::texts;
  const std::string x = m.input("x", {-2, 1, 1});
  const std::string sums =
      m.node("RNN", {x, one, one, "", "", m.input("start", {1, 1, 1})}, {relu});
  const OnnxGraph g = m.import({sums}, {.streaming = true});
  CHECK(names_of(g.inputs) == Words{"x"});
  g.var("n0.forward.h").set(10);
  g.inputs[0].set(1);
  g.tick();
  CHECK(result_of(g) == Numbers{12});

  const std::string last = m.node("Slice", {sums, m.list({-1}), m.list({1 << 30}), m.list({0})});
  for (const std::string& y : {m.node("ReduceSum", {sums}), m.node("Sub", {sums, last}),
                               m.node("Softmax", {sums}, {integer_attribute("axis", 0)})}) {
    check_error(
        [&] {
          m.import({y}, {.sizes = {{"time", 4}}, .streaming = true});
        },
        {"it cannot stream", "the whole sequence"});
  }
}

#ifdef _WIN32
constexpr bool has_links = false;  // MinGW's library cannot make them.
#else
constexpr bool has_links = true;
#endif

TEST_CASE("external data is read only from inside the model's folder") {
  const Folder folder;
  create_directories(folder / "model/data");
  const std::vector<float> numbers{1, 2, 3};
  for (const char* name : {"model/data/w", "outside"})
    formats::replace_file(folder / name, {formats::bytes_of<float>(numbers)});
  if (has_links) create_symlink(folder / "outside", folder / "model/link");
  const auto read = [&](const std::map<std::string, std::string>& entries) {
    formats::replace_file(folder / "model/m.onnx", {with_external_data(entries)});
    return result_of(import_onnx(folder / "model/m.onnx"));
  };
  CHECK(read({{"location", "data/w"}, {"offset", "4"}, {"length", "8"}}) == Numbers{2, 3});
  for (const std::string& location :
       Words{"../outside", "data/../../outside", "link", (folder / "outside").string(), ""}) {
    if (location == "link" && !has_links) continue;
    check_error(
        [&] {
          read({{"location", location}});
        },
        {"m.onnx", "initializer 'w'", "inside the model's folder"});
  }
  check_error([&] { read({{"location", "lost"}}); }, {"'lost' beside the model"});
  check_error([&] { read({{"location", "data/w"}, {"offset", "8"}}); }, {"cut short"});
  check_error([&] { read({{"location", "data/w"}, {"offset", "-4"}}); }, {"must be a count"});
  check_error([&] { read({{"location", "data/w"}, {"length", "12"}}); }, {"must be 8, got 12"});
}

TEST_CASE("external data is found where a model hub's cache links both files into one folder" *
          doctest::skip(!has_links)) {
  const Folder folder;
  for (const char* name : {"snapshot", "blobs/inner", "elsewhere"})
    create_directories(folder / name);
  const std::vector<float> numbers{1, 2};
  formats::replace_file(folder / "blobs/model", {with_external_data({{"location", "w"}})});
  create_symlink("../blobs/model", folder / "snapshot/m.onnx");
  const auto read = [&](const std::string& target) {
    formats::replace_file(folder / target, {formats::bytes_of<float>(numbers)});
    remove(folder / "snapshot/w");
    create_symlink("../" + target, folder / "snapshot/w");
    return result_of(import_onnx(folder / "snapshot/m.onnx"));
  };
  CHECK(read("blobs/data") == Numbers{1, 2});
  for (const char* target : {"data", "elsewhere/data", "blobs/inner/data"}) {
    check_error([&] { read(target); }, {"inside the model's folder"});
  }
}

TEST_CASE("a damaged file gets a clear error") {
  const std::string bytes = content_of(Exported("perceptron.script").path);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    check_error([&] { onnx::graph_of<float>(bytes.substr(0, size)); }, {"no ONNX model"});
  }
  check_error([] { import_onnx(fixture("counts.npy")); }, {"counts.npy", "no ONNX model"});
  check_error([] { import_onnx(fixture("lost.onnx")); }, {"lost.onnx"});

  Sketch m;
  check_error([&] { m.import({m.node("Relu", {"v0"})}); },
              {"'v0' is read before anything gives it"});
  Sketch twice;
  twice.input("x", {1});
  check_error([&] { twice.import({twice.input("x", {1})}); }, {"two values are named 'x'"});
  m.stored("short", {{3}, {1, 2}});
  check_error([&] { m.import({"short"}); },
              {"initializer 'short'", "needs 3 numbers of 4 bytes, got 8 bytes"});
}

TEST_CASE("a small file cannot ask for much memory, or for numbers that are not exact") {
  Sketch m;
  const std::string huge = m.node("ConstantOfShape", {m.list({1 << 20, 1 << 20})});
  check_error([&] { m.import({huge}); },
              {"ConstantOfShape node 'n0'", "limits.decompressed_bytes"});
  check_error([&] { m.import({m.list({(1 << 24) + 1})}); }, {"at most 16777216 to be exact"});
}

}  // namespace tickgraph::testing
