// Operators at the edges of their specifications.

#include <cmath>

#include "formats/onnx_sketch.hpp"

namespace tickgraph::testing {
namespace {

std::string columns(Sketch& m, const std::string& x, std::int64_t begin, const std::string& end) {
  return m.node("Slice", {x, m.list({begin}), end, m.list({1})});
}

Numbers gradient_of(const Graph<>& g, const Var<>& y, const Var<>& x) {
  x.track_gradient();
  g.backward(y);
  return copy_of(x.grad_view()).values;
}

}  // namespace

TEST_CASE("a batch normalization whose outputs mean training is refused, though none is read") {
  Sketch m;
  m.file.opset = 13;
  const std::string v = m.stored("v", counting({2}));
  const std::string y = m.node("BatchNormalization", {m.input("x", {-1, 2}), v, v, v, v});
  CHECK(m.import({y}).outputs[0].shape() == Shape{any, 2});
  m.file.body.nodes[0].outputs = {y, "mean", "variance", "saved_mean", "saved_variance"};
  check_error([&] { m.import({y}); }, {"'n0'", "got 5, which means training"});
}

TEST_CASE("a slice stops at the end of a free axis") {
  Sketch m;
  const std::string x = m.input("x", {-1, -2});
  const std::string sixth = columns(m, x, 5, m.list({6}));
  const std::string last = columns(m, x, -1, m.list({INT32_MAX}));
  const std::string ones = m.node("Expand", {m.stored("one", counting({})), m.node("Shape", {x})});
  const OnnxGraph g = m.import({sixth, m.node("Shape", {sixth}), m.node("Size", {sixth}),
                                columns(m, ones, 5, m.list({6})), m.node("Shape", {last})});
  for (const std::size_t size : {3, 7, 0}) {
    assign(g.inputs[0], counting({2, size}));
    const double count = size > 5 ? 1 : 0;
    CHECK(result_of(g, 0) == (size > 5 ? Numbers{6, 13} : Numbers{}));
    CHECK(result_of(g, 1) == Numbers{2, count});
    CHECK(result_of(g, 2) == Numbers{2 * count});
    CHECK(result_of(g, 3) == (size > 5 ? Numbers{1, 1} : Numbers{}));
    CHECK(result_of(g, 4) == Numbers{2, size > 0 ? 1.0 : 0.0});
  }
}

TEST_CASE("a slice up to a free size gives all of a shorter axis") {
  for (const std::int64_t declared : {3, -1}) {
    Sketch m;
    const std::string x = m.input("x", {1, declared});
    const std::string y = columns(m, x, 0, m.node("Shape", {m.input("like", {-2})}));
    const OnnxGraph g = m.import({y, m.node("Shape", {y})});
    const OnnxGraph again =
        onnx::graph_of<float>(onnx::file_of<float>(g, g.inputs, {g.outputs[0]}));
    for (const std::size_t count : {5, 2, 0}) {
      for (const OnnxGraph<>* graph : {&g, &again}) {
        assign(graph->inputs[0], counting({1, 3}));
        assign(graph->inputs[1], counting({count}));
        CHECK(result_of(*graph) == counting({std::min<std::size_t>(count, 3)}).values);
      }
      CHECK(result_of(g, 1) == Numbers{1, std::min<double>(count, 3)});
    }
  }
}

TEST_CASE("a position that a node needs, and a free axis lacks, is an error when it runs") {
  Sketch m;
  const std::string x = m.input("x", {-1, -2});
  const std::string index = m.stored("index", {{}, {5}}, Type::int64);
  const OnnxGraph g = m.import({m.node("Squeeze", {columns(m, x, 5, m.list({6})), m.list({1})}),
                                m.node("Gather", {x, index}, {integer_attribute("axis", 1)})});
  for (const std::size_t i : {0, 1}) {
    assign(g.inputs[0], counting({2, 7}));
    CHECK(result_of(g, i) == Numbers{6, 13});
    assign(g.inputs[0], counting({2, 3}));
    check_error([&] { result_of(g, i); }, {"an index must be"});
  }
}

TEST_CASE("a cast to whole numbers rounds towards zero") {
  Sketch m;
  const std::string x = m.input("x", {-1});
  const std::string whole = m.node("Cast", {x}, {integer_attribute("to", 7)});
  const OnnxGraph g =
      m.import({m.node("Gather", {m.stored("values", {{3}, {10, 20, 30}}), whole}),
                m.node("Gather", {m.stored("table", counting({3, 1})), whole}),
                m.node("Add", {whole, whole}), m.node("Floor", {x}), m.node("Ceil", {x})});
  g.inputs[0].set({0.5, 1.7, 2});
  CHECK(result_of(g, 0) == Numbers{10, 20, 30});
  CHECK(result_of(g, 1) == Numbers{1, 2, 3});
  g.inputs[0].set({-1.5, -0.5, 1.5, -2});
  CHECK(result_of(g, 0) == Numbers{30, 10, 20, 20});
  CHECK(result_of(g, 2) == Numbers{-2, 0, 2, -4});
  CHECK(result_of(g, 3) == Numbers{-2, -1, 1, -2});
  CHECK(result_of(g, 4) == Numbers{-1, 0, 2, -2});
}

TEST_CASE("elements are gathered from more numbers than a float can count") {
  constexpr std::size_t rows = 400;
  constexpr std::size_t width = 50257;
  Sketch m;
  const std::string x = m.input("x", {-1, width});
  const OnnxGraph g =
      m.import({m.node("GatherElements", {x, m.input("labels", {-1, 1}, Type::int32)},
                       {integer_attribute("axis", 1)}),
                m.node("GatherND", {x, m.input("pairs", {1, 2}, Type::int64)})});
  std::vector<float> values(rows * width);
  Array labels{{rows, 1}};
  for (std::size_t row = 0; row < rows; ++row) {
    labels.values.push_back(static_cast<double>(101 * row));
    values[row * width + 101 * row] = static_cast<float>(row + 1);
  }
  g.inputs[0].set(values, {rows, width});
  assign(g.inputs[1], labels);
  g.inputs[2].set({{-1, 101 * 399}});
  CHECK(result_of(g, 0) == counting({rows}).values);
  CHECK(result_of(g, 1) == Numbers{400});
}

TEST_CASE("equal operands of Max and Min share the gradient, as in PyTorch") {
  for (const bool larger : {true, false}) {
    Sketch m;
    const std::string y = m.node(larger ? "Max" : "Min", {m.input("a", {3}), m.input("b", {3})});
    const OnnxGraph g = m.import({m.node("ReduceSum", {y})});
    g.inputs[0].set({1, 2, 3});
    g.inputs[1].set(2);
    CHECK(gradient_of(g, g.outputs[0], g.inputs[0]) ==
          (larger ? Numbers{0, 0.5, 1} : Numbers{1, 0.5, 0}));
  }
}

TEST_CASE("the gradient of a Euclidean norm is zero at zero") {
  Sketch m;
  const std::string norms = m.node("ReduceL2", {m.input("x", {-1, 2}), m.list({1})});
  const OnnxGraph g = m.import({m.node("ReduceSum", {norms})});
  g.inputs[0].set({{0, 0}, {0, -4}});
  CHECK(result_of(g) == Numbers{4});
  CHECK(gradient_of(g, g.outputs[0], g.inputs[0]) == Numbers{0, 0, 0, -1});
}

TEST_CASE("the extremes of an empty axis are infinite") {
  for (const std::int64_t declared : {0, -2}) {
    Sketch m;
    const Words inputs{m.input("x", {2, declared}), m.list({1})};
    const OnnxGraph g = m.import({m.node("ReduceMax", inputs), m.node("ReduceMin", inputs)});
    assign(g.inputs[0], counting({2, 0}));
    CHECK(result_of(g, 0) == Numbers(2, -HUGE_VAL));
    CHECK(result_of(g, 1) == Numbers(2, HUGE_VAL));
  }
}

}  // namespace tickgraph::testing
