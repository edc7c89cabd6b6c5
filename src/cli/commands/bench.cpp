#include <algorithm>

#include <filesystem>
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
  if (!options.sizes.empty()) throw Error("--sweep is for a model; a layer is timed on its sample");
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

bool names_a_model(const Words& words) {
  if (words.size() != 1 || nn::Registry<float>().contains(words[0])) return false;
  return std::filesystem::path(words[0]).has_extension() || std::filesystem::exists(words[0]);
}

/// Zeros for each input. Where more than the batch is open, a sweep is over the rest, at batch 1.
std::vector<bench::Input> samples_for(const std::vector<Var<>>& inputs) {
  const bool keeps_batch = std::ranges::any_of(
      inputs, [](const Var<>& input) { return std::ranges::count(input.shape(), any) > 1; });
  std::vector<bench::Input> samples;
  for (const Var<>& input : inputs) {
    Shape shape = input.shape();
    if (keeps_batch && shape.rank() > 0 && shape[0] == any) shape[0] = 1;
    samples.emplace_back(nn::SampleInput::reals(shape, 0, 0));
  }
  return samples;
}

bench::Results time_model(const Arguments& arguments, bench::Options options) {
  if (arguments.in_double) throw Error("--double is for layers; a model is timed in float");
  Model model = load_model(model_choice(arguments));
  if (model.outputs.empty() || !arguments.output.empty()) {
    const Ends ends = ends_of(model, model_choice(arguments));
    if (model.inputs.empty()) model.inputs = {ends.input};
    model.outputs = {ends.output};
  }
  options.name = std::filesystem::path(arguments.file).filename().string();
  const auto is_open = [](const Var<>& input) { return !input.shape().known(); };
  if (options.sizes.empty() && std::ranges::any_of(model.inputs, is_open)) options.sizes = {1};
  const std::vector<bench::Input> samples = samples_for(model.inputs);
  if (arguments.training)
    return bench::run<float>(model, model.inputs, model.outputs, samples, options);
  return bench::run(compile<float>(model, model.inputs, model.outputs), samples, options);
}

bench::Results time_subject(const Arguments& arguments, const bench::Options& options) {
  if (!arguments.file.empty()) return time_model(arguments, options);
  return arguments.in_double ? time_layers<double>(arguments.types, options)
                             : time_layers<float>(arguments.types, options);
}

}  // namespace

void run_bench(Arguments arguments) {
  if (names_a_model(arguments.types)) arguments.file = arguments.types[0];
  check_not_read(arguments);
  check_ending(arguments.out, {".json", ".csv", ".txt", ".svg"});
  const bench::Options options{
      .sizes = {arguments.sweep.begin(), arguments.sweep.end()},
      .threads = {arguments.thread_counts.begin(), arguments.thread_counts.end()},
      .instruction_sets = arguments.instruction_sets,
      .seconds = arguments.seconds,
      .training = !arguments.inference,
      .processor_time = arguments.processor_time,
      .cold = arguments.cold};
  const bool compares = !arguments.compare.empty();
  const bench::Results before = compares ? bench::load(arguments.compare) : bench::Results();
  const bench::Results results = time_subject(arguments, options);
  print(compares         ? bench::compare(before, results).table()
        : arguments.json ? results.json()
        : arguments.csv  ? results.csv()
                         : results.table());
  if (!arguments.out.empty()) bench::save(results, arguments.out);
}

}  // namespace tickgraph::cli
