#include "formats/atomic_file.hpp"
#include "formats/support.hpp"
#include "tickgraph/formats/benchmark_results.hpp"

using namespace tickgraph;
using namespace tickgraph::testing;

namespace {

bench::Results two_rows() {
  return {{{"a \"quoted\\\"\n\x1B name", "[2, 3]", "float", "forward", "avx2", 2, 1e-7 / 3, 3e-8,
            4e-8, 60, 124, 99.5, 1e11},
           {.name = "plain"}}};
}

}  // namespace

TEST_CASE("saved results come back exactly, also after Windows has saved them again") {
  const Folder folder;
  bench::save(two_rows(), folder / "run.json");
  CHECK(bench::load(folder / "run.json").rows == two_rows().rows);
  std::string windows = "\xEF\xBB\xBF";
  for (const char letter : content_of(folder / "run.json")) {
    windows += letter == '\n' ? "\r\n" : std::string(1, letter);
  }
  formats::replace_file(folder / "run.json", {windows});
  CHECK(bench::load(folder / "run.json").rows == two_rows().rows);
}

TEST_CASE("results in format version 1 load") {
  const bench::Results results = bench::load("tests/bench/version-1.json");
  REQUIRE(results.rows.size() == 1);
  CHECK(results.rows[0] == bench::Result{"Linear", "[128, 784]", "float", "forward", "avx2", 1,
                                         5e-4, 4e-4, 6e-4, 51380224, 1336320, 99, 6e10});
}

TEST_CASE("a file that holds no readable results is refused with the cause") {
  const Folder folder;
  const auto load = [&](std::string_view text) {
    formats::replace_file(folder / "bad.json", {text});
    bench::load(folder / "bad.json");
  };
  bench::save(two_rows(), folder / "run.csv");
  CHECK(content_of(folder / "run.csv") == two_rows().csv());
  check_error([&] { bench::load(folder / "run.csv"); }, {"run.csv", ".json"});
  check_error([&] { load("{}"); }, {"no benchmark results"});
  check_error([&] { load(R"({"tickgraph_benchmark": 2})"); }, {"version 2"});
  check_error([&] { load(R"({"tickgraph_benchmark": 1, "rows": [3]})"); }, {"row 1", "'name'"});
  const std::string whole = two_rows().json();
  for (std::size_t size = 0; size + 1 < whole.size(); size += 37) {
    check_error([&] { load(std::string_view(whole).substr(0, size)); }, {"bad.json"});
  }
}
