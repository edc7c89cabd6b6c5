// Whole models, their steps and their pictures.

#include "support/errors.hpp"
#include "tickgraph/bench/run.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/nn/functions.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/nn/recurrent.hpp"

namespace tickgraph::testing {
namespace {

const bench::Options at_once{.seconds = 1e-6};

std::vector<std::string> steps_of(const bench::Results& results) {
  std::vector<std::string> steps;
  for (const bench::Result& row : results.rows)
    steps.push_back(row.step.empty() ? row.pass : row.step);
  return steps;
}

std::size_t count_of(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

using Steps = std::vector<std::string>;

TEST_CASE("a composite has a row for each node, and its weights stay unmade") {
  const nn::Linear layer(5, {.name = "a"});
  const auto results =
      bench::run([&](const Var<>& x) { return nn::tanh(layer(x)); }, {{2, 3}}, at_once);
  CHECK(steps_of(results) ==
        Steps{"forward", "1 Linear 'a'", "2 Tanh", "backward", "2 Tanh", "1 Linear 'a'"});
  const auto& rows = results.rows;
  CHECK(rows[1].operations == 2 * 2 * 3 * 5);
  CHECK(rows[0].operations == rows[1].operations + rows[2].operations);
  CHECK(rows[1].share_of_time + rows[2].share_of_time == doctest::Approx(1));
  CHECK(rows[1].seconds / rows[0].seconds == doctest::Approx(rows[1].share_of_time));
  CHECK(rows[5].operations == 2 * rows[1].operations);
  CHECK(count_of(results.table(), "Of time") == 1);
  CHECK_FALSE(layer.weight().ready());

  CHECK(bench::run<double>(nn::LSTM<double>(4), {{2, 3}}, at_once).rows.size() > 2);
  const auto product = [](const Var<>& a, const Var<>& b) { return a * b; };
  CHECK(bench::run(product, {{2}, {2}}, at_once).rows.size() == 4);
  check_error([&] { bench::run(product, {{2}}, at_once); }, {"cannot take 1"});
}

TEST_CASE("a sweep of a compiled function leaves its delays and statistics as they were") {
  const Graph g;
  const auto offset = g.input("offset", {3});
  const auto x = g.input("x", {any, 3});
  const nn::BatchNorm norm;
  const auto y = norm(nn::GRU(4)(x + offset));
  y.pin(Mode::training);
  const auto f = compile(g, {offset, x}, {y});
  const std::vector<float> values{1, 2, 3, 4, 5, 7};
  const auto next = [&] {
    return f(std::span(values).first(3), ArrayRef<float>(values, {2, 3})).view(0)[0];
  };
  f.reset(2);
  next();
  f.tick();
  const float expected = next();
  const float variance = norm.running_variance().view()[0];

  const bench::Options options{.sizes = {2, 8}, .seconds = 1e-6};
  CHECK(bench::run(f, {}, options).rows.back().size == 8);
  CHECK(bench::run(g, {offset, x}, {y}, {}, options).rows.back().size == 8);
  CHECK(norm.running_variance().view()[0] == variance);
  CHECK(next() == expected);
}

TEST_CASE("a part of a graph is timed on copies, and a compiled function by its fused steps") {
  const Graph g;
  const auto x = g.input("x", {any, 3});
  const auto hidden = nn::relu(nn::Linear(4, {.name = "a"})(x));
  const auto y = nn::Linear(2, {.name = "b"})(hidden);
  const bench::Options options{.sizes = {5}, .seconds = 1e-6};

  const auto whole = bench::run(g, {x}, {y}, {}, options).rows;
  REQUIRE(whole.size() == 8);
  CHECK(whole.back().operations == whole[1].operations);  // No gradient for the data.
  const auto head = bench::run(g, {hidden}, {y}, {}, options).rows;
  REQUIRE(head.size() == 4);
  CHECK(head[0].shapes == "[5, 4]");
  CHECK(head.back().operations == 2 * head[1].operations);
  CHECK(g.evaluations() == 0);

  const auto f = compile(g, {x}, {y});
  CHECK(steps_of(bench::run(f, {}, options)) ==
        Steps{"forward", "1 Linear 'a' + ReLU", "2 Linear 'b'"});
  check_error([&] { bench::run(f, {{1, 3}, {1, 3}}); }, {"must be 1", "got 2"});
  check_error([&] { bench::run(f, {{1, 4}}); }, {"[1, 4]"});
}

TEST_CASE("rows of other clocks or caches do not pair up") {
  const nn::Linear layer(2);
  const auto warm = bench::run(layer, {{1, 2}}, {.seconds = 1e-6, .training = false});
  const auto cold = bench::run(
      layer, {{1, 2}}, {.seconds = 1e-6, .training = false, .processor_time = true, .cold = true});
  CHECK(count_of(cold.table(), "forward, cold, processor") == 1);
  CHECK(bench::compare(warm, cold).rows.size() == 2);
}

TEST_CASE("pictures have a dot for each row that can be drawn, and names stay text") {
  auto results =
      bench::run(nn::Linear(2), {{any, 2}}, {.name = "<b>&", .sizes = {1, 2, 4}, .seconds = 1e-6});
  results.rows.emplace_back();
  for (const std::string& svg : {results.roofline(), results.sweep()}) {
    CHECK(count_of(svg, "<circle") == 6);
    CHECK(count_of(svg, "<b>") + count_of(svg, "nan") + count_of(svg, "inf") == 0);
    CHECK(count_of(svg, "&#60;b&#62;&#38;") >= 6);
  }
  CHECK(bench::Results().roofline().ends_with("</svg>\n"));
  CHECK(bench::Results().sweep().ends_with("</svg>\n"));
}

}  // namespace
}  // namespace tickgraph::testing
