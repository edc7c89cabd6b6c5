#include "tickgraph/bench/run.hpp"

#include <algorithm>

#include "bench/subject.hpp"
#include "bench/timing.hpp"
#include "core/text.hpp"
#include "tickgraph/kernels/machine.hpp"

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

template <class T>
void add_rows(const AnyModule<T>& module, const std::vector<nn::SampleInput>& inputs,
              const Options& options, Results& results) {
  Subject<T> subject(module, inputs, options.training);
  const std::string own_name = module.name().empty() ? std::string(module.type()) : module.name();
  for (const bool backward : {false, true}) {
    if (backward && !subject.has_backward()) continue;
    Result row{.name = options.name.empty() ? own_name : options.name,
               .shapes = detail::listed(inputs, [](const auto& input) { return input.shape; }),
               .type = std::is_same_v<T, float> ? "float" : "double",
               .pass = backward ? "backward" : "forward",
               .instruction_set = instruction_set(),
               .threads = threads(),
               .operations = subject.operations(backward),
               .bytes = subject.bytes(backward)};
    measure<T>(
        [&](std::size_t calls) { backward ? subject.backward(calls) : subject.forward(calls); },
        options.seconds, row);
    results.rows.push_back(std::move(row));
  }
}

}  // namespace

template <class T>
Results run(const AnyModule<T>& module, const std::vector<Input>& inputs, const Options& options) {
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
        add_rows(module, at_size(inputs, size), options, results);
      }
    }
  }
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
template Results run(const nn::Registry<float>&, const Options&);
template Results run(const nn::Registry<double>&, const Options&);

}  // namespace tickgraph::bench
