// Writes the models of the C interface's tests into a folder. Each is simple enough to work by
// hand.

#include <filesystem>

#include "tickgraph/formats/model.hpp"
#include "tickgraph/formats/onnx.hpp"
#include "tickgraph/modules/conv.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"

namespace tg = tickgraph;
namespace nn = tickgraph::nn;

namespace {

using Graph = tg::Graph<double>;

/// y = h², where h = x [[1, 2, 3], [4, 5, 6]] + [1, 0, -1].
Graph layer() {
  const Graph g;
  const nn::Linear<double> linear(3, {.name = "layer"});
  const auto h = linear(g.input("x", {tg::any, 2})).named("h");
  linear.weight().set({{1, 2, 3}, {4, 5, 6}});
  linear.bias().set({1, 0, -1});
  (h * h).named("y");
  return g;
}

/// The sum of x over the ticks so far.
Graph counter() {
  const Graph g;
  const auto before = g.delay({tg::any, 1}, 0, {.name = "before"});
  before.feed((before + g.input("x", {tg::any, 1})).named("total"));
  return g;
}

/// y[t] = x[t - 1] + 2 x[t] + 3 x[t + 1]
Graph filter() {
  const Graph g;
  const nn::Conv1d<double> conv(1, 3, {.bias = false});
  conv(g.input("x", {tg::any, tg::any, 1})).named("y");
  conv.weight().set({1, 2, 3});
  return g;
}

/// Rosenbrock's function at its usual start, and the squared distance from the origin.
Graph rosenbrock() {
  const Graph g;
  const auto p = g.parameter("p", {-1.2, 1.0});
  const auto a = nn::slice(p, 0, 0, 1);
  const auto b = nn::slice(p, 0, 1, 2);
  const auto residuals = nn::concatenate({10 * (b - a * a), 1 - a}).named("residuals");
  nn::sum(residuals * residuals).named("loss");
  nn::sum(p * p).named("radius");
  return g;
}

/// Large enough for OpenBLAS, where there is one.
Graph square() {
  const Graph g;
  const auto x = g.input("x", {512, 512});
  nn::matmul(x, x).named("y");
  return g;
}

}  // namespace

int main(int count, char** words) {
  if (count != 2) return 2;
  const std::filesystem::path folder = words[1];
  tg::save(layer(), folder / "layer.safetensors");
  tg::save(counter(), folder / "counter.safetensors");
  tg::save(filter(), folder / "filter.safetensors");
  tg::save(rosenbrock(), folder / "rosenbrock.safetensors");
  tg::save(square(), folder / "square.safetensors");
  tg::export_onnx(layer(), folder / "layer.onnx");
  tg::export_onnx(counter(), folder / "counter.onnx");
}
