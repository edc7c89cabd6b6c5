#pragma once

#include <vector>

#include "modules/table/row.hpp"
#include "tickgraph/graph/graph.hpp"

namespace tickgraph::testing {

inline constexpr std::size_t usual_batch = 3;

/// Values for these inputs, with `batch` for each `any`. Every one is exact in `float`.
Arrays draw(const Inputs& inputs, std::size_t batch = usual_batch, Seed seed = 1);

std::vector<Shape> shapes_of(const Inputs& inputs);
std::vector<Shape> shapes_of(const Arrays& arrays);

/// One number that depends on every element of `outputs`: the sum of element i of output k times
/// cos(1.3 i + k + 0.5). The fixtures' gradients are this number's.
template <class T>
Var<T> weighted_sum(const std::vector<Var<T>>& outputs);

/// A graph of one module. The module is called "tested", its inputs "input0", "input1"... and its
/// outputs "output0", "output1"...
template <class T>
struct Rig {
  /// The row's module with random weights, the same in both types, and inputs from `draw`.
  explicit Rig(const Row& row);

  /// Any module, with the weights that it has or draws, and inputs that have no value yet.
  Rig(const AnyModule<T>& tested, const std::vector<Shape>& shapes, bool training);

  void set_inputs(const Arrays& arrays) const;
  void set_weights(const Arrays& arrays) const;

  Arrays weight_values() const;
  Arrays output_values() const;

  /// The weighted sum of the outputs, whose node the first call adds. It tracks every input.
  Var<T> loss();

  /// Runs backward from `loss()`, and gives the inputs' gradients and then the parameters'.
  Arrays gradients();

  bool draws_noise() const;
  bool passes_gradient(std::size_t input) const;

  Graph<T> graph;
  AnyModule<T> module;
  std::vector<Var<T>> inputs;
  std::vector<Var<T>> outputs;
  Var<T> root;  ///< What `loss()` returns. Set it beforehand to differentiate something else.
};

}  // namespace tickgraph::testing
