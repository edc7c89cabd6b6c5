// The files of tests/released. The program's tests open its run folders.

#include <doctest/doctest.h>

#include <set>

#include "formats/archive.hpp"
#include "formats/support.hpp"
#include "modules/table/array.hpp"
#include "tickgraph/formats/benchmark_results.hpp"
#include "tickgraph/formats/model.hpp"
#include "tickgraph/transform/node.hpp"

namespace tickgraph::testing {
namespace {

std::filesystem::path first_release(std::string_view name) {
  return std::filesystem::path("tests/released/0.1.0") / name;
}

}  // namespace

TEST_CASE_TEMPLATE("each module that 0.1.0 saved gives what it gave then", T, float, double) {
  const Graph<T> graph = load<T>(first_release("modules.safetensors"));
  // A module's inputs come before its outputs.
  for (const auto& then :
       formats::read_archive(first_release("modules_values.safetensors")).arrays) {
    const Var<T> var = graph.var(then.name);
    const Array values{then.shape, then.template values<double>()};
    if (producer(var).type() == "input") {
      assign(var, values);
    } else {
      check_close(then.name, copy_of(var.view()), values, tolerance<T>);
    }
  }
  std::set<std::string> types;
  for (const Node<T>& node : nodes(graph)) {
    if (node.module()) types.emplace(node.type());
  }
  CHECK(types.size() == 70);  // Those of its registry, and Scan.
}

TEST_CASE("the benchmark results that 0.1.0 saved load with every field") {
  CHECK(bench::load(first_release("bench.json")).csv() == content_of(first_release("bench.csv")));
}

}  // namespace tickgraph::testing
