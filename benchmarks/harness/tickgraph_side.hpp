#pragma once

#include <string>
#include <vector>

#include "harness/side.hpp"
#include "tickgraph/graph/graph.hpp"
#include "tickgraph/kernels/machine.hpp"

namespace tg = tickgraph;

namespace harness {

/// A side that runs tickgraph, on as many threads as the harness asks for.
class TickgraphSide : public Side {
 public:
  TickgraphSide(int argc, char** argv) : Side(argc, argv) {
    tg::set_threads(static_cast<long long>(setting("threads")));
    describe("Instruction set", tg::instruction_set());
    describe("BLAS", tg::blas_version() + ", core " + tg::blas_core());
  }

  /// Gives each parameter of the graph the array of its name.
  template <class T>
  void load_parameters(const tg::Graph<T>& graph) const {
    for (const auto& parameter : graph.parameters()) {
      const Array<T> stored = array<T>(parameter.name());
      parameter.set({stored.values, tg::Shape(stored.shape)});
    }
  }

  /// Checks, then times, steps on the batches of the arrays "x" and "y", as `train` in pytorch.py.
  template <class Optimizer>
  void train(const tg::Graph<>& graph, const tg::Var<>& loss, Optimizer& optimizer) const {
    const auto x = graph.var("x");
    const auto y = graph.var("y");
    const auto inputs = array("x").rows();
    const auto targets = array("y").rows();
    const auto backward = [&](std::size_t index) {
      x.set(inputs[index % inputs.size()].values);
      y.set(targets[index % targets.size()].values);
      graph.backward(loss);
    };

    std::vector<float> losses;
    for (std::size_t index = 0; index < inputs.size(); ++index) {
      backward(index);
      losses.push_back(loss.item());
      if (index == 0) result("first gradient", graph.parameters().front().grad_view());
      optimizer.step();
    }
    result("losses", losses);

    serve([&](std::size_t index) {
      backward(index);
      optimizer.step();
    });
  }
};

}  // namespace harness
