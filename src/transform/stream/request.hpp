#pragma once

#include <cstddef>
#include <vector>

#include "tickgraph/transform/streaming.hpp"

namespace tickgraph::detail {

struct StreamRequest {
  /// By input: its axis that is time, or `any` if it has none.
  std::vector<std::size_t> axes;

  /// A block is always one step, and inputs and outputs have no axis for it. Latency and strides
  /// are refused. A Scan's body becomes nodes of the graph, with the Scan's name and a dot in front
  /// of their names. Its initial state must depend on no input, and becomes that of the delays.
  bool single_step = false;
};

/// `streaming`, for the library's own callers.
template <class T>
Stream<T> make_stream(const Graph<T>& graph, const std::vector<Var<T>>& inputs,
                      const std::vector<Var<T>>& outputs, const StreamRequest& request);

}  // namespace tickgraph::detail
