#pragma once

// Timing layers and models. A run changes the process's thread count and instruction set and puts
// them back, so no other thread may compute meanwhile.

#include <initializer_list>
#include <string>
#include <vector>

#include <concepts>
#include <functional>
#include "tickgraph/bench/results.hpp"
#include "tickgraph/nn/registry.hpp"
#include "tickgraph/transform/compile.hpp"

namespace tickgraph::bench {

/// An input to make up: a shape, filled from -1 to 1, or an `nn::SampleInput` for other values.
struct Input : nn::SampleInput {
  Input(std::initializer_list<Size> sizes) : SampleInput{sizes} {}
  Input(const Shape& sizes) : SampleInput{sizes} {}
  Input(const SampleInput& input) : SampleInput(input) {}
};

/// Every combination of the lists is timed.
struct Options {
  std::string name = {};           ///< Of the rows. By default the module's name, or else its type.
  std::vector<Size> sizes = {};    ///< Each in turn stands for every `any` in the shapes.
  std::vector<Size> threads = {};  ///< By default, the present count.
  std::vector<std::string> instruction_sets = {};  ///< By default, the present one.
  double seconds = 0.2;                            ///< Spent on each row.
  bool training = true;                            ///< With training off, only forward is timed.

  /// Count the processor time of all the process's threads, not the time on the wall. On a shared
  /// machine that leaves out the time for which others had the core.
  bool processor_time = false;

  /// Empty the caches before each call, as the rest of a large program would.
  bool cold = false;
};

/// Times forward and, if the module has one, backward, with gradients for all parameters and all
/// inputs that can have one. It works on copies of the module's weights.
template <class T>
Results run(const AnyModule<T>& module, const std::vector<Input>& inputs,
            const Options& options = {});

template <detail::ModuleType M>
Results run(const M& module, const std::vector<Input>& inputs, const Options& options = {}) {
  return run(AnyModule<typename M::value_type>(module), inputs, options);
}

// A model gives a row for the whole of each pass, and then one for each of its steps. Without
// `samples`, each of its inputs is zeros of the shape that was declared for it.

/// Times the nodes between `inputs` and `outputs`, on copies of their weights. Backward gives
/// gradients to the parameters, and to those of `inputs` that the graph computes.
template <class T>
Results run(const Graph<T>& graph, const std::vector<Var<T>>& inputs,
            const std::vector<Var<T>>& outputs, const std::vector<Input>& samples = {},
            const Options& options = {});

/// Times calls of a compiled function, and its steps as they were fused. It does not tick, so the
/// delays stay as they are. The function's last results are replaced.
template <class T>
Results run(const Compiled<T>& function, const std::vector<Input>& samples = {},
            const Options& options = {});

/// What wires nodes between some Vars and a result.
template <class T>
using Wire = std::function<Var<T>(const std::vector<Var<T>>&)>;

template <class T>
Results run(const Wire<T>& wire, const std::vector<Input>& inputs, const Options& options = {});

/// Times a composite as if it were a module: a `Sequential`, an `LSTM`, or any function from one
/// Var, two Vars or a vector of them to a Var. For double, write `run<double>`.
template <class T = float, class Composite>
  requires(!detail::ModuleType<Composite> && !std::same_as<Composite, AnyModule<T>> &&
           !std::same_as<Composite, Compiled<T>> && !std::same_as<Composite, Wire<T>> &&
           (std::invocable<const Composite&, Var<T>> ||
            std::invocable<const Composite&, Var<T>, Var<T>> ||
            std::invocable<const Composite&, std::vector<Var<T>>>))
Results run(const Composite& composite, const std::vector<Input>& inputs,
            const Options& options = {}) {
  const Wire<T> wire = [&](const std::vector<Var<T>>& x) -> Var<T> {
    if constexpr (std::invocable<const Composite&, Var<T>>) {
      if (x.size() == 1) return composite(x[0]);
    }
    if constexpr (std::invocable<const Composite&, Var<T>, Var<T>>) {
      if (x.size() == 2) return composite(x[0], x[1]);
    } else if constexpr (!std::invocable<const Composite&, Var<T>>) {
      return composite(x);
    }
    throw Error("bench::run: the composite cannot take ", x.size(), " inputs");
  };
  return run(wire, inputs, options);
}

/// Times every module of the registry that has a sample, on that sample.
template <class T>
Results run(const nn::Registry<T>& registry, const Options& options = {});

/// Times the product of [rows, depth] and [depth, columns] by the library and by OpenBLAS, whose
/// rows are split between the threads alike. OpenBLAS chooses its own instruction set.
template <class T = float>
Results products(Size rows, Size depth, Size columns, const Options& options = {});

}  // namespace tickgraph::bench
