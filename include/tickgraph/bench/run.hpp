#pragma once

// Timing layers. A run changes the process's thread count and instruction set and puts them back,
// so no other thread may compute meanwhile.

#include <initializer_list>
#include <string>
#include <vector>

#include "tickgraph/bench/results.hpp"
#include "tickgraph/nn/registry.hpp"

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

/// Times every module of the registry that has a sample, on that sample.
template <class T>
Results run(const nn::Registry<T>& registry, const Options& options = {});

/// Times the product of [rows, depth] and [depth, columns] by the library and by OpenBLAS, whose
/// rows are split between the threads alike. OpenBLAS chooses its own instruction set.
template <class T = float>
Results products(Size rows, Size depth, Size columns, const Options& options = {});

}  // namespace tickgraph::bench
