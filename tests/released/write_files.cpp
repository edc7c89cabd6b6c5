// Writes a release's modules and benchmark results into a folder, with what that release computes
// from them. formats/write_samples.cpp writes its other models, and write_runs.py its runs.

#define DOCTEST_CONFIG_IMPLEMENT  // The table of modules links against it.
#include <doctest/doctest.h>

#include <algorithm>
#include <iostream>

#include "formats/archive.hpp"
#include "modules/table/rig.hpp"
#include "tickgraph/bench/run.hpp"
#include "tickgraph/formats/benchmark_results.hpp"
#include "tickgraph/formats/model.hpp"
#include "tickgraph/modules/batch_norm.hpp"
#include "tickgraph/modules/dropout.hpp"
#include "tickgraph/modules/linear.hpp"
#include "tickgraph/nn/operators.hpp"
#include "tickgraph/nn/recurrent.hpp"
#include "tickgraph/nn/scan.hpp"

namespace {

using namespace tickgraph;
using namespace tickgraph::testing;
namespace fs = std::filesystem;

/// What a Scan's body can hold beyond recurrent layers.
Rows scan_rows() {
  const Maker nested([]<class T>(T) {
    const Var<T> outer = Graph<T>().input("outer", {any, 3, 2});
    const Var<T> inner = outer.graph().child().input("inner", {any, 2});
    return nn::Scan(outer, nn::Scan(inner, nn::GRU<T>(2)(inner), {.name = "inner"})(outer));
  });
  const Maker wired([]<class T>(T) {
    const Graph<T> body;
    const Var<T> a = body.input("a", {any, 2});
    const Var<T> b = body.input("b", {any, 2});
    const Var<T> late = body.delay({any, 2}, {1, -1}, {.steps = 2});
    const Var<T> mixed = nn::Linear<T>(2, {.activation = "tanh"})(a + late);
    late.feed(mixed * b + body.parameter("shift", {0, 0}));
    return nn::Scan<T>({a, b}, {mixed, late}, {.truncate = 2, .final_state = true});
  });
  const Maker noisy([]<class T>(T) {
    const Var<T> u = Graph<T>().input("u", {any, 2});
    return nn::Scan(u, nn::Dropout<T>(0.5)(nn::BatchNorm<T>()(nn::RNN<T>(2)(u))));
  });
  const nn::SampleInput sequence = reals({any, 5, 2});
  return {{.name = "scan_nested", .module = nested, .inputs = {reals({any, 2, 3, 2})}},
          {.name = "scan_wired", .module = wired, .inputs = {sequence, sequence}},
          {.name = "scan_noisy", .module = noisy, .inputs = {sequence}, .training = true}};
}

bool holds_code(const AnyModule<double>& module) {
  const auto is_function = [](const auto& setting) {
    return std::holds_alternative<Opaque>(setting.second);
  };
  return module.type() == "Lambda" || std::ranges::any_of(module.settings(), is_function);
}

/// Every row of the table that a file can hold, side by side in one graph.
void write_table(const fs::path& folder) {
  Rows all = scan_rows();
  all.insert(all.end(), rows().begin(), rows().end());
  const Graph<double> graph;
  std::vector<Var<double>> ends;
  for (const Row& row : all) {
    const std::string name = row.family.empty() ? row.name : row.family + '_' + row.name;
    const AnyModule<double> module = row.module.get<double>().named(name);
    if (holds_code(module)) continue;
    std::vector<Var<double>> inputs;
    for (const Array& array : draw(row.inputs, std::max<std::size_t>(row.least_batch, 2))) {
      const std::size_t i = inputs.size();
      inputs.push_back(graph.input(detail::join(name, "_input", i), row.inputs[i].shape));
      assign(inputs[i], array);
    }
    const std::vector<Var<double>> outputs = graph.apply(module, inputs);
    if (row.training) outputs[0].pin(Mode::training);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      outputs[i].named(detail::join(name, "_output", i));
    }
    ends.insert(ends.end(), inputs.begin(), inputs.end());
    ends.insert(ends.end(), outputs.begin(), outputs.end());
  }
  // Initial biases of zero and scales of one would hide faults. A statistic may be a variance.
  for (const auto& [name, weight] : graph.weights()) {
    const Inputs kind{weight.trainable() ? reals(weight.shape()) : positive(weight.shape())};
    assign(weight, draw(kind, 1, Seed().derive(name))[0]);
  }
  save(graph, folder / "modules.safetensors");
  formats::Archive values;
  for (const Var<double>& var : ends) {
    const Array array = copy_of(var.view());
    values.arrays.push_back(formats::NamedArray::of<double>(var.name(), array.shape, array.values));
  }
  formats::write_safetensors(folder / "modules_values.safetensors", values);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) throw Error("usage: write_files FOLDER");
  const fs::path folder = arguments[1];
  write_table(folder);
  const bench::Results results = bench::run(nn::Linear(8), {{any, 4}}, {.sizes = {1, 16}});
  bench::save(results, folder / "bench.json");
  bench::save(results, folder / "bench.csv");
} catch (const tickgraph::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
