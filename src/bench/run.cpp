#include "tickgraph/bench/run.hpp"

#include <algorithm>

#include "bench/subject.hpp"
#include "bench/timing.hpp"
#include "core/text.hpp"
#include "graph/access.hpp"
#include "graph/clone.hpp"
#include "kernels/peak.hpp"
#include "tickgraph/kernels/machine.hpp"
#include "transform/compile/program.hpp"

namespace tickgraph::bench {
namespace {

/// Puts the thread count and the instruction set back at its end.
class MachineSettings {
 public:
  MachineSettings() = default;
  MachineSettings(const MachineSettings&) = delete;
  MachineSettings& operator=(const MachineSettings&) = delete;
  ~MachineSettings() {
    set_threads(threads_);
    set_instruction_set(instruction_set_);
  }

 private:
  int threads_ = threads();
  std::string instruction_set_ = instruction_set();
};

template <class Item>
std::vector<Item> or_else(const std::vector<Item>& list, const Item& otherwise) {
  return list.empty() ? std::vector<Item>{otherwise} : list;
}

std::vector<nn::SampleInput> at_size(const std::vector<Input>& inputs, Size size) {
  std::vector<nn::SampleInput> sized(inputs.begin(), inputs.end());
  for (nn::SampleInput& input : sized) {
    for (std::size_t axis = 0; axis < input.shape.rank(); ++axis) {
      if (input.shape[axis] == any) input.shape[axis] = size;
    }
    if (!input.shape.known()) {
      throw Error("bench::run: shape ", input.shape, " has an open size; give the option `sizes`");
    }
  }
  return sized;
}

/// What the rows of one run have in common.
struct Heading {
  std::string name;
  bool has_steps = true;
};

template <class T>
void add_rows(const Pass& pass, const Samples& inputs, Result row, bool has_steps,
              const Options& options, Results& results) {
  if (!options.name.empty()) row.name = options.name;
  row.shapes = detail::listed(inputs, [](const auto& input) { return input.shape; });
  row.type = std::is_same_v<T, float> ? "float" : "double";
  row.pass = pass.name;
  row.instruction_set = instruction_set();
  row.threads = threads();
  if (options.processor_time) row.clock = "processor";
  if (options.cold) row.caches = "cold";
  for (const Stage& stage : pass.stages) {
    row.operations += stage.operations;
    row.bytes += stage.bytes;
  }
  Timer timer(options, [](std::size_t count) { return kernels::spin(T{0.5}, count); });
  timer.measure(pass, row);
  results.rows.push_back(row);
  if (has_steps) results += {timer.divide(pass, row)};
}

/// Calls `with_passes(inputs, time)` in each configuration, which gives each pass to `time`.
template <class T, class WithPasses>
Results time_all(const Heading& heading, const std::vector<Input>& inputs, const Options& options,
                 const WithPasses& with_passes) {
  if (!(options.seconds > 0 && options.seconds <= 3600)) {
    throw Error("bench::run: seconds must be above 0 and at most 3600, got ", options.seconds);
  }
  const auto is_known = [](const Input& input) { return input.shape.known(); };
  if (!options.sizes.empty() && std::ranges::all_of(inputs, is_known)) {
    throw Error("bench::run: the option `sizes` needs tg::any in a shape, to say which to sweep");
  }
  const std::vector<std::string> sets = or_else(options.instruction_sets, instruction_set());
  const std::vector<Size> counts = or_else<Size>(options.threads, threads());
  const MachineSettings restored;
  // A wrong entry is refused now, not after the others have been timed.
  for (const std::string& set : sets) set_instruction_set(set);
  for (const Size count : counts) set_threads(static_cast<long long>(count));

  Results results;
  for (const Size size : or_else<Size>(options.sizes, any)) {
    for (const std::string& set : sets) {
      for (const Size count : counts) {
        set_instruction_set(set);
        set_threads(static_cast<long long>(count));
        const Samples sized = at_size(inputs, size);
        const Result row{.name = heading.name, .size = size == any ? 0 : static_cast<double>(size)};
        with_passes(sized, [&](const Pass& pass) {
          add_rows<T>(pass, sized, row, heading.has_steps, options, results);
        });
      }
    }
  }
  return results;
}

/// Times the blueprint that `describe(inputs)` gives, with weights of its own.
template <class T, class Describe>
Results time_modules(const Heading& heading, const std::vector<Input>& inputs,
                     const std::vector<bool>& learned, const Options& options,
                     const Describe& describe) {
  return time_all<T>(heading, inputs, options, [&](const Samples& sized, const auto& time) {
    Subject<T> subject(describe(sized), sized, learned, options.training);
    for (const Pass& pass : subject.passes()) time(pass);
  });
}

/// The samples, or without any, zeros for each input of the blueprint.
template <class T>
std::vector<Input> inputs_for(const detail::Blueprint<T>& blueprint, std::vector<Input> samples) {
  if (!samples.empty() && samples.size() != blueprint.inputs.size()) {
    throw Error("bench::run: the number of samples must be ", blueprint.inputs.size(), ", got ",
                samples.size());
  }
  for (std::size_t i = samples.size(); i < blueprint.inputs.size(); ++i) {
    const Shape& shape = blueprint.steps[blueprint.inputs[i].step].outputs[0].shape;
    samples.emplace_back(nn::SampleInput::reals(shape, 0, 0));
  }
  return samples;
}

/// The nodes that `wire(inputs)` adds to a graph, with copies of their weights. The originals stay
/// as they were, even those that had no shape yet.
template <class T, class Wiring>
detail::Blueprint<T> traced(const Samples& samples, const Wiring& wire) {
  const Graph<T> graph;
  detail::Engine<T>& engine = detail::engine_of(graph);
  const typename detail::Engine<T>::Transaction never_committed(engine);
  std::vector<Var<T>> inputs;
  for (const nn::SampleInput& sample : samples) inputs.push_back(graph.input("", sample.shape));
  const std::vector<Var<T>> outputs = wire(graph, inputs);
  auto blueprint = describe<T>(engine, outputs_of(engine, inputs), outputs_of(engine, outputs));
  duplicate_weights(blueprint);
  return blueprint;
}

}  // namespace

template <class T>
Results run(const AnyModule<T>& module, const std::vector<Input>& inputs, const Options& options) {
  if (!module) throw Error("bench::run: the module is empty");
  const Heading heading{module.name().empty() ? std::string(module.type()) : module.name(), false};
  const auto apply = [&](const Graph<T>& graph, const auto& x) { return graph.apply(module, x); };
  return time_modules<T>(heading, inputs, std::vector(inputs.size(), true), options,
                         [&](const Samples& sized) { return traced<T>(sized, apply); });
}

template <class T>
Results run(const Wire<T>& wire, const std::vector<Input>& inputs, const Options& options) {
  const auto apply = [&](const Graph<T>& /*graph*/, const auto& x) { return std::vector{wire(x)}; };
  return time_modules<T>({"composite"}, inputs, std::vector(inputs.size(), true), options,
                         [&](const Samples& sized) { return traced<T>(sized, apply); });
}

template <class T>
Results run(const Graph<T>& graph, const std::vector<Var<T>>& inputs,
            const std::vector<Var<T>>& outputs, const std::vector<Input>& samples,
            const Options& options) {
  const detail::Engine<T>& engine = detail::engine_of(graph);
  const std::vector<detail::Output<T>> sources = outputs_of(engine, inputs);
  auto blueprint = describe<T>(engine, sources, outputs_of(engine, outputs));
  duplicate_weights(blueprint);
  std::vector<bool> learned;
  learned.reserve(sources.size());
  for (const auto source : sources)
    learned.push_back(source.node->kind == detail::NodeKind::module);
  return time_modules<T>({"graph"}, inputs_for(blueprint, samples), learned, options,
                         [&](const Samples& /*sized*/) -> const auto& { return blueprint; });
}

template <class T>
Results run(const Compiled<T>& function, const std::vector<Input>& samples,
            const Options& options) {
  detail::Program<T>& program = detail::Program<T>::of(function);
  const std::vector<Input> inputs = inputs_for(program.schedule().draft.blueprint, samples);
  const State<T> state = program.state();
  const auto finish = [&] {
    program.schedule().environment.hold_statistics = false;
    program.restore(state);
  };
  program.schedule().environment.hold_statistics = true;
  Results results;
  try {
    results = time_all<T>(
        {"compiled"}, inputs, options,
        [&](const Samples& sized, const auto& time) { time(pass_of(function, sized)); });
  } catch (...) {
    finish();
    throw;
  }
  finish();
  return results;
}

template <class T>
Results run(const nn::Registry<T>& registry, const Options& options) {
  Results results;
  for (const std::string& type : registry.types()) {
    const auto& [inputs, settings] = registry.sample(type);
    if (inputs.empty()) continue;
    Options own = options;
    own.name = options.name.empty() ? type : options.name + ' ' + type;
    results += run(registry.make(type, settings), {inputs.begin(), inputs.end()}, own);
  }
  return results;
}

template Results run(const AnyModule<float>&, const std::vector<Input>&, const Options&);
template Results run(const AnyModule<double>&, const std::vector<Input>&, const Options&);
template Results run(const Wire<float>&, const std::vector<Input>&, const Options&);
template Results run(const Compiled<float>&, const std::vector<Input>&, const Options&);
template Results run(const Graph<float>&, const std::vector<Var<float>>&,
                     const std::vector<Var<float>>&, const std::vector<Input>&, const Options&);
template Results run(const Wire<double>&, const std::vector<Input>&, const Options&);
template Results run(const Compiled<double>&, const std::vector<Input>&, const Options&);
template Results run(const Graph<double>&, const std::vector<Var<double>>&,
                     const std::vector<Var<double>>&, const std::vector<Input>&, const Options&);
template Results run(const nn::Registry<float>&, const Options&);
template Results run(const nn::Registry<double>&, const Options&);

}  // namespace tickgraph::bench
