// What is run and what is counted. How long anything takes is never a test.

#include "tickgraph/bench/run.hpp"

#include <set>

#include "graph/toys.hpp"
#include "support/errors.hpp"
#include "tickgraph/kernels/machine.hpp"
#include "tickgraph/modules/linear.hpp"

using namespace tickgraph;
using testing::check_error;

namespace {

constexpr double briefly = 1e-6;

bench::Result timed(const std::string& name, double lower, double upper) {
  return {.name = name,
          .seconds = (lower + upper) / 2,
          .lower_quartile = lower,
          .upper_quartile = upper};
}

}  // namespace

TEST_CASE("a run counts a layer's operations and bytes, and leaves its weights alone") {
  const nn::Linear linear(5, {.bias = false});
  const auto rows = bench::run(linear, {{2, 3}}, {.seconds = briefly}).rows;
  REQUIRE(rows.size() == 2);
  CHECK(rows[0].name == "Linear");
  CHECK(rows[0].shapes == "[2, 3]");
  CHECK(rows[0].operations == 2 * 2 * 3 * 5);
  CHECK(rows[0].bytes == 4 * (6 + 15 + 10));
  CHECK(rows[1].pass == "backward");
  CHECK(rows[1].operations == 2 * rows[0].operations);
  CHECK(rows[1].bytes == 4 * (10 + 15 + 6 + 15));
  CHECK_FALSE(linear.weight().ready());
}

TEST_CASE("a user's module runs in every combination, and the machine's settings come back") {
  std::set<std::pair<std::string, int>> seen;
  const toys::Hook hook([&] { seen.emplace(instruction_set(), threads()); });
  const std::string before = instruction_set();
  const auto rows = bench::run(hook, {{any, 2}},
                               {.sizes = {1, 7},
                                .threads = {1, 2},
                                .instruction_sets = instruction_sets(),
                                .seconds = briefly})
                        .rows;
  CHECK(seen.size() == 2 * instruction_sets().size());
  REQUIRE(rows.size() == 2 * seen.size());
  CHECK(rows.back().shapes == "[7, 2]");
  CHECK(rows.back().type == "double");
  check_error([&] { bench::run(hook, {{2}}, {.threads = {2, 0}}); }, {"got 0"});
  CHECK(threads() == 1);
  CHECK(instruction_set() == before);
  check_error([&] { bench::run(hook, {{any}}); }, {"[any]", "sizes"});
  check_error([&] { bench::run(hook, {{2}}, {.sizes = {1}}); }, {"tg::any"});
  check_error([&] { bench::run(hook, {{2}}, {.seconds = 0}); }, {"seconds"});
}

TEST_CASE("every module of the registry is benchmarked") {
  nn::Registry<float> registry;
  registry.add<toys::Scale<float>>({{nn::SampleInput::reals({4})}});
  std::vector<std::string> timed_types;
  for (const bench::Result& row : bench::run(registry, {.seconds = briefly}).rows) {
    if (row.pass == "forward") timed_types.push_back(row.name);
  }
  CHECK(timed_types == registry.types());
}

TEST_CASE("the product is timed by the library and by OpenBLAS") {
  const auto rows = bench::products<double>(any, 3, 4, {.sizes = {2}, .seconds = briefly}).rows;
  const bool with_blas = blas_version() != "none";
  REQUIRE(rows.size() == (with_blas ? 2 : 1));
  CHECK(rows.back().name == (with_blas ? "OpenBLAS" : "tickgraph"));
  CHECK(rows.back().shapes == "[2, 3], [3, 4]");
  CHECK(rows.back().operations == 48);
  check_error([] { bench::products(1, 0, 1); }, {"at least 1"});
}

TEST_CASE("the share of peak is that of the nearer limit") {
  bench::Result row{
      .seconds = 2, .operations = 4e9, .bytes = 10, .peak_gflops = 8, .peak_bytes_per_second = 50};
  CHECK(row.share_of_peak() == 0.25);
  row.bytes = 50;
  CHECK(row.share_of_peak() == 0.5);
}

TEST_CASE("a comparison calls a row faster or slower only beyond the noise") {
  const bench::Results before{{timed("noisy", 1, 2), timed("close", 1, 1), timed("better", 2, 3),
                               timed("worse", 1, 1.1), timed("gone", 1, 1)}};
  const bench::Results after{{timed("noisy", 1.9, 4), timed("close", 1.04, 1.04),
                              timed("better", 1, 1.5), timed("worse", 1.2, 1.3),
                              timed("new", 1, 1)}};
  using enum bench::Comparison::Verdict;
  const bench::Comparison comparison = bench::compare(before, after);
  std::vector<bench::Comparison::Verdict> verdicts;
  for (const auto& row : comparison.rows) verdicts.push_back(row.verdict);
  CHECK((verdicts == std::vector{same, same, faster, slower, added, removed}));
  CHECK(comparison.table().find("2.00x") != std::string::npos);
}

TEST_CASE("a comparison can pair two different modules") {
  const auto rows =
      bench::compare({{timed("ours", 2, 2)}}, {{timed("yours", 1, 1)}}, {.by_name = false}).rows;
  REQUIRE(rows.size() == 1);
  CHECK(rows[0].verdict == bench::Comparison::Verdict::faster);
}

TEST_CASE("a name stays text in CSV") {
  const std::string csv = bench::Results{{timed("=A1,\"x\"", 1, 1)}}.csv();
  CHECK(csv.starts_with("name,shapes,type,pass,"));
  CHECK(csv.find("\n\"'=A1,\"\"x\"\"\",") != std::string::npos);
}
