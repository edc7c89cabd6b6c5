// What the table cannot say about layer norm, embeddings, products and attention.

#include <doctest/doctest.h>

#include <cmath>
#include <limits>
#include <vector>

#include "modules/table/rig.hpp"
#include "support/errors.hpp"
#include "tickgraph/graph/check_gradient.hpp"
#include "tickgraph/modules/attention.hpp"
#include "tickgraph/modules/embedding.hpp"
#include "tickgraph/modules/layer_norm.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/nn/functions.hpp"

namespace tickgraph::testing {

TEST_CASE("layer norm in float is exact on a constant row, and accurate far from zero") {
  std::vector<float> rows(200, 10000.1F);
  for (std::size_t i = 100; i < rows.size(); ++i) rows[i] = i % 2 == 0 ? 9999 : 10001;
  const Graph graph;
  const auto y = nn::LayerNorm()(graph.constant({rows, {2, 100}}));
  Array expected{{2, 100}, std::vector<double>(200)};
  for (std::size_t i = 100; i < 200; ++i)
    expected.values[i] = (rows[i] - 1e4) / std::sqrt(1 + 1e-5);
  check_close("output", copy_of(y.view()), expected, 1e-6);
}

TEST_CASE("an embedding tied to the output layer gets the gradients of both") {
  const Graph<double> graph;
  const auto ids = graph.input("ids", {any});
  const nn::Embedding<double> embedding(4, 3);
  const nn::Linear<double> scores(4, {.bias = false, .transposed = true});
  scores.tie_weight(embedding.weight());
  const auto loss = weighted_sum<double>({scores(embedding(ids))});
  ids.set({2, 0, 2});
  CHECK(graph.parameters().size() == 1);
  CHECK(check_gradient(graph, loss).ok);

  ids.set({1.0, std::numeric_limits<double>::quiet_NaN()});
  check_error([&] { loss.item(); }, {"Embedding", "from 0 to 3, got nan at position 1"});
}

TEST_CASE("matmul takes an array as its second factor") {
  const Graph graph;
  const auto y = nn::matmul(graph.constant({{1, 2}, {3, 4}}), std::vector<float>{10, 1});
  check_close("output", copy_of(y.view()), Array{{2}, {12, 34}}, 0);
}

TEST_CASE("causal attention on the start of a sequence gives the start of its output") {
  const Graph<double> graph;
  const auto x = graph.input("x", {any, 8});
  const auto y = nn::MultiHeadAttention<double>(2, {.causal = true})(x);
  Array sequence = draw({reals({110, 8})})[0];
  assign(x, sequence);
  Array expected = copy_of(y.view());
  for (const std::size_t length : {97, 48, 1}) {
    for (Array* array : {&sequence, &expected}) {
      array->shape[0] = length;
      array->values.resize(length * 8);
    }
    assign(x, sequence);
    check_close("output", copy_of(y.view()), expected, 1e-14);
  }
}

TEST_CASE("over several blocks of queries, a triangular mask is causal attention") {
  constexpr std::size_t time = 110;
  const Graph<double> graph;
  const auto x = graph.input("x", {2, time, 4});
  const auto mask = graph.input("mask", {2, time, time});
  const nn::MultiHeadAttention<double> causal(2, {.causal = true, .bias = false});
  const nn::MultiHeadAttention<double> masked(2, {.bias = false, .mask = true});
  const auto expected = causal(x);
  const auto y = masked(x, mask);
  for (std::size_t i = 0; i < 4; ++i)
    masked.weights()[i].weight.set(causal.weights()[i].weight.view());
  Array triangle{{2, time, time}};
  for (std::size_t i = 0; i < triangle.shape.size(); ++i)
    triangle.values.push_back(i % time <= i / time % time ? 1 : 0);
  assign(mask, triangle);
  assign(x, draw({reals({2, time, 4})})[0]);
  check_close("output", copy_of(y.view()), copy_of(expected.view()), 1e-14);
}

TEST_CASE("layer norm and attention hold to the features of their first use") {
  const Graph graph;
  const auto narrow = graph.input("narrow", {any, any, 4});
  const auto wide = graph.input("wide", {any, any, 6});
  const nn::LayerNorm norm({.name = "norm"});
  const nn::MultiHeadAttention attention(2, {.name = "mix", .bias = false});
  attention(norm(narrow), wide);
  CHECK(attention.key_weight().shape() == Shape{6, 4});
  check_error([&] { norm(wide); }, {"LayerNorm 'norm'", "must be [4], got shape [any, any, 6]"});
  check_error(
      [&] { attention(narrow); },
      {"MultiHeadAttention 'mix'", "the key must have 6 features, got shape [any, any, 4]"});
  check_error([&] { attention.key_bias(); }, {"MultiHeadAttention 'mix'", "without biases"});
}

}  // namespace tickgraph::testing
