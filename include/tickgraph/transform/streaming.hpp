#pragma once

#include <cstddef>
#include <vector>

#include <utility>
#include "tickgraph/graph/graph.hpp"

namespace tickgraph {

struct StreamOptions {
  /// The axis of the inputs that is time. An input has time if this axis of it is `any` or, if no
  /// input's is, if it has this axis at all. Other inputs hold for the whole signal.
  Size axis = 1;
};

/// A graph that takes a signal block by block. All of its state is in delays.
template <class T = float>
struct Stream : Graph<T> {
  std::vector<Var<T>> inputs;
  std::vector<Var<T>> outputs;

  /// Step i of the whole sequence's output arrives as step i + latency, counted in that output's
  /// own steps. The steps before it are zeros. Throws if there is no such output.
  std::size_t latency(std::size_t output = 0) const {
    if (output < latencies_.size()) return latencies_[output];
    throw Error("latency: the index of an output must be less than ", latencies_.size(), ", got ",
                output);
  }

  /// The steps of every block must be a multiple of this, which strides make more than 1.
  std::size_t block_multiple() const { return block_multiple_; }

  Stream(const Graph<T>& graph, std::vector<std::size_t> latencies, std::size_t block_multiple)
      : Graph<T>(graph), latencies_(std::move(latencies)), block_multiple_(block_multiple) {}

 private:
  std::vector<std::size_t> latencies_;
  std::size_t block_multiple_;
};

/// The part of a graph between `inputs` and `outputs`, which works on whole sequences, as a graph
/// that works on a live signal.
///
///     auto s = tg::streaming(g, {x}, {y});
///     s.inputs[0].set(block);              // any number of steps, even none
///     auto out = s.outputs[0].value();
///     s.tick();                            // moves on by that block
///
/// However the signal is cut into blocks, the outputs are those of the whole sequence, later by
/// their `latency`. The end is never flushed. An output without time, such as a Scan's final state,
/// is what it would be if the signal ended with this block.
///
/// It shares the graph's parameters and statistics. Its batch starts at 1, and `reset(batch)`
/// changes that. Throws one Error that lists every node which needs the whole sequence, and every
/// module of your own that has no `reach`.
template <class T>
Stream<T> streaming(const Graph<T>& graph, const std::vector<Var<T>>& inputs,
                    const std::vector<Var<T>>& outputs, const StreamOptions& options = {});

}  // namespace tickgraph
