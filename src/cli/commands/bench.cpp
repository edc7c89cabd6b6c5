#include <algorithm>

#include "cli/commands/job.hpp"
#include "cli/text.hpp"
#include "cli/yaml/value.hpp"
#include "formats/source.hpp"
#include "tickgraph/bench/run.hpp"
#include "tickgraph/formats/benchmark_results.hpp"

namespace tickgraph::cli {
namespace {

template <class T>
bench::Results time_layers(const Words& types, const bench::Options& options) {
  const nn::Registry<T> registry;
  if (types.empty()) return bench::run(registry, options);
  for (const std::string& type : types) {
    if (registry.contains(type)) continue;
    throw Error("there is no type ", formats::excerpt(type),
                suggestion(type, registry.types(), "types"));
  }
  bench::Results results;
  for (const std::string& type : types) {
    const nn::Sample& sample = registry.sample(type);
    results += bench::run(registry.make(type, sample.settings),
                          {sample.inputs.begin(), sample.inputs.end()}, options);
  }
  return results;
}

}  // namespace

void run_bench(const Arguments& arguments) {
  check_not_read(arguments);
  check_ending(arguments.out, {".json", ".csv", ".txt"});
  const bench::Options options{
      .threads = {arguments.thread_counts.begin(), arguments.thread_counts.end()},
      .instruction_sets = arguments.instruction_sets,
      .seconds = arguments.seconds,
      .training = !arguments.inference};
  const bool compares = !arguments.compare.empty();
  const bench::Results before = compares ? bench::load(arguments.compare) : bench::Results();
  const bench::Results results = arguments.in_double ? time_layers<double>(arguments.types, options)
                                                     : time_layers<float>(arguments.types, options);
  print(compares         ? bench::compare(before, results).table()
        : arguments.json ? results.json()
        : arguments.csv  ? results.csv()
                         : results.table());
  if (!arguments.out.empty()) bench::save(results, arguments.out);
}

}  // namespace tickgraph::cli
