// What becomes of initializers: which are learned, which are shared, and which can be set.

#include <cmath>

#include "formats/onnx_sketch.hpp"
#include "tickgraph/transform/compile.hpp"

namespace tickgraph::testing {
namespace {

/// How many numbers a step of training would move.
std::size_t learned_numbers(const Graph<>& g) {
  std::size_t count = 0;
  for (const Parameter<>& parameter : g.parameters()) {
    if (!parameter.frozen()) count += parameter.shape().size();
  }
  return count;
}

}  // namespace

TEST_CASE("recurrent nodes that read one initializer in two layouts each get their own") {
  Sketch m;
  const std::string x = m.input("x", {2, 1, 1});
  const std::string w = m.stored("w", counting({1, 2, 1}));
  const std::string r = m.stored("r", counting({1, 2, 2}));
  const std::string turned = m.node("Transpose", {r}, {list_attribute("perm", {0, 2, 1})});
  auto relu = text_attribute("activations", "Relu");
  relu.kind = onnx::Attribute::Kind::texts;
  const OnnxGraph g =
      m.import({m.node("RNN", {x, w, r}, {relu}), m.node("RNN", {x, w, turned}, {relu})});
  g.inputs[0].set({1, 0});
  CHECK(result_of(g, 0) == Numbers{1, 2, 1 + 4, 3 + 8});
  CHECK(result_of(g, 1) == Numbers{1, 2, 1 + 6, 2 + 8});
}

TEST_CASE("a bias of one number trains, in any shape and after any product with one column") {
  for (const Shape& column : {Shape{3, 1}, Shape{3}}) {
    for (const Shape& bias : {Shape{}, Shape{1}, Shape{1, 1}}) {
      Sketch m;
      const std::string product =
          m.node("MatMul", {m.input("x", {-1, 3}), m.stored("w", counting(column))});
      const std::string y = m.node("Add", {m.stored("b", counting(bias)), product});
      CHECK(learned_numbers(m.import({m.node("Add", {y, m.stored("one", counting({}))})})) == 4);
    }
  }
  Sketch m;
  const std::string y =
      m.node("Conv", {m.input("x", {-1, 1, 4}), m.stored("w", counting({1, 1, 2}))});
  const std::string bias = m.node("Unsqueeze", {m.stored("b", counting({1})), m.list({1})});
  CHECK(learned_numbers(m.import({m.node("Add", {y, bias})})) == 3);
}

TEST_CASE("a number of a formula stays frozen after a product") {
  Sketch m;
  const std::string x = m.input("x", {-1, 3});
  const std::string one = m.stored("one", counting({}));
  const std::string wide =
      m.node("Add", {m.node("MatMul", {x, m.stored("w", counting({3, 2}))}), one});
  CHECK(learned_numbers(m.import({wide})) == 6);
  const std::string narrow =
      m.node("Add", {m.node("MatMul", {x, m.stored("v", counting({3, 1}))}), one});
  CHECK(learned_numbers(m.import({wide, narrow})) == 9);
}

TEST_CASE("layers of one unit train") {
  Sketch m;
  const auto lone = [&](const Shape& shape) {
    return m.stored(detail::join('w', m.file.body.initializers.size()), counting(shape));
  };
  const std::string row = m.input("row", {-1, 1});
  const std::string signal = m.input("signal", {4, 1, 1});
  for (const double beta : {1, 2}) {
    const std::string y =
        m.node("Gemm", {row, lone({1, 1}), lone({1})},
               {integer_attribute("transB", 1), onnx::real_attribute("beta", beta)});
    CHECK(learned_numbers(m.import({y})) == 2);
  }
  CHECK(learned_numbers(m.import({m.node("RNN", {signal, lone({1, 1, 1}), lone({1, 1, 1})})})) ==
        2);
  CHECK(learned_numbers(
            m.import({m.node("InstanceNormalization", {signal, lone({1}), lone({1})})})) == 2);
  CHECK(learned_numbers(m.import(
            {m.node("PRelu", {row, m.node("Unsqueeze", {lone({1}), m.list({1})})})})) == 1);
}

TEST_CASE("an input with an initializer starts with that value, and can be set") {
  Sketch m;
  const std::string x = m.input("x", {-1, 2});
  m.stored(m.input("w", {2, 2}), counting({2, 2}));
  m.stored(m.input("mask", {2}), {{2}, {0, -HUGE_VAL}});
  m.stored(m.input("temperature", {}), {{}, {2}});
  m.stored(m.input("column", {}, Type::int64), {{}, {0}}, Type::int64);
  std::string y = m.node("Add", {m.node("MatMul", {x, "w"}), "mask"});
  y = m.node("Mul", {y, m.node("Reciprocal", {"temperature"})});
  const OnnxGraph g = m.import({m.node("Gather", {y, "column"}, {integer_attribute("axis", 1)})});
  CHECK(names_of(g.inputs) == Words{"x"});
  CHECK(learned_numbers(g) == 4);
  g.inputs[0].set({{1, 1}});
  CHECK(result_of(g) == Numbers{(1 + 3) / 2.0});
  g.var("column").set(1);
  CHECK(result_of(g) == Numbers{-HUGE_VAL});
  g.var("mask").set({0, 10});
  g.var("temperature").set(4);
  g.var("w").set({{0, 1}, {0, 3}});
  CHECK(result_of(g) == Numbers{(1 + 3 + 10) / 4.0});
  CHECK(compile(g, g.inputs, g.outputs)(g.inputs[0].view()).view(0)[0] == 3.5);

  m.file.ir_version = 3;
  check_error([&] { m.import({y}).var("mask"); }, {"no Var named 'mask'"});
}

TEST_CASE("a default that the import has used, or stores in another layout, has no Var") {
  Sketch m;
  const std::string x = m.input("x", {4});
  m.stored(m.input("half", {1}, Type::int64), {{1}, {1}}, Type::int64);
  m.stored(m.input("fc.weight", {2, 2}), counting({2, 2}));
  m.stored(m.input("offset", {}), counting({}));
  const std::string shape = m.node("Mul", {"half", m.list({2, 2})});
  std::string y = m.node("Gemm", {m.node("Reshape", {x, shape}), "fc.weight"},
                         {integer_attribute("transB", 1)});
  const OnnxGraph g = m.import({m.node("Sub", {y, "offset"})});
  g.inputs[0].set({1, 0, 0, 1});
  g.var("offset").set(0);
  CHECK(result_of(g) == Numbers{1, 3, 2, 4});
  for (const char* name : {"half", "fc.weight"})
    check_error([&] { g.var(name); }, {"no Var named"});
}

}  // namespace tickgraph::testing
