#include "tickgraph/nn/sequential.hpp"

#include <doctest/doctest.h>

#include <sstream>
#include <type_traits>

#include "support/errors.hpp"
#include "tickgraph/graph/graph.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"

namespace tickgraph::testing {
namespace {

std::string names_of(const std::vector<NamedWeight<float>>& weights) {
  std::string names;
  for (const auto& [name, weight] : weights) names += name + ' ';
  return names;
}

}  // namespace

TEST_CASE("a Sequential applies modules, composites and functions in order") {
  const Graph<double> g;
  const nn::Sequential inner(nn::Power<double>(2), nn::Sum<double>());
  nn::Sequential outer([](const auto& x) { return x - 3; }, inner, nn::sqrt<double>);
  static_assert(std::is_same_v<decltype(outer), nn::Sequential<double>>);
  outer.add(AnyModule<double>(nn::Power<double>(3)));
  CHECK(outer.size() == 4);
  CHECK(outer(g.constant({0, 7})).item() == doctest::Approx(125));
}

TEST_CASE("an empty Sequential gives its input") {
  const Var x = Graph().constant(1);
  CHECK(nn::Sequential()(x) == x);
}

TEST_CASE("a Sequential's layers are ordinary lazy nodes") {
  const Graph g;
  const nn::Linear last(1);
  const Var y = nn::Sequential(nn::Linear(2), nn::ReLU(), last)(g.constant({1, 2}));
  g.update(y);
  CHECK(g.evaluations() == 3);
  last.bias().set(1);
  g.update(y);
  CHECK(g.evaluations() == 4);
}

TEST_CASE("a named Sequential names its layers by path") {
  const nn::Sequential inner{nn::ReLU(), nn::Linear(2, {.bias = false})};
  const nn::Sequential model({.name = "model"}, nn::Linear(2), inner,
                             nn::Linear(1, {.name = "head", .bias = false}));
  CHECK(names_of(model.weights()) == "0.weight 0.bias 1.1.weight head.weight ");

  const Graph g;
  const Var x = g.input("x", {2});
  model(x);
  model(x);
  CHECK(names_of(g.weights()) == "model.0.weight model.0.bias model.1.1.weight model.head.weight ");
  CHECK(g.parameter("model.1.1.weight") == inner.weights()[0].weight);
}

TEST_CASE("an unnamed Sequential leaves its layers' names alone") {
  const Graph g;
  nn::Sequential(nn::Linear(2, {.name = "first"}), nn::Linear(2))(g.input("x", {2}));
  CHECK(names_of(g.weights()) == "first.weight first.bias 0.weight 0.bias ");
}

TEST_CASE("a Sequential that fails adds nothing") {
  const Graph g;
  const Var x = g.input("x", {2});
  const auto printed = [&] { return (std::ostringstream() << g).str(); };
  const std::string before = printed();
  const nn::Linear first(4);
  check_error([&] { nn::Sequential({.name = "model"}, first, nn::Reshape({3}))(x); },
              {"Reshape 'model.1'", "[4]"});
  check_error([&] { nn::Sequential(first, nn::Split(2))(x); }, {"Split", "one output, got 2"});
  const auto fail = [](const Var<>&) -> Var<> { throw std::logic_error("mine"); };
  CHECK_THROWS_AS(nn::Sequential(first, fail)(x), std::logic_error);
  CHECK(printed() == before);
  CHECK(g.weights().empty());
  CHECK(!first.weight().ready());
}

}  // namespace tickgraph::testing
